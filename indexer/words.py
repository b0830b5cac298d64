"""The normalised words of a reading, which fill the `keywords` column."""

import re
import unicodedata


def keywords(text: str | None) -> list[str]:
    """The words of `text` in order, without case or accents."""
    letters = unicodedata.normalize("NFKD", (text or "").casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
