"""The server without a browser: who may ask, what is served, and who may write."""

import http.client
import io
import json
import subprocess
import sys
import zipfile
from urllib.parse import urlsplit

import pytest
from browser.site import serving, shown, video_id
from clips import captioned
from nights import snapshot
from stored import write_index

from indexer.search.searcher import Searcher
from indexer.store import Index
from indexer.store.checks import Check
from indexer.web.app import create_app
from indexer.web.downloads import FORMATS

ODD_NAME = 'a "b"\r\nSet-Cookie: [x]*é.mp4'


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    archive = tmp_path_factory.mktemp("archive")
    captioned(archive / "evening.mp4", [], 2, size=(160, 90))
    (archive / "secret.txt").write_text("not in the index")
    videos = {name: [shown(f"MAYOR {n}", 0, 1)] for n, name in enumerate(["evening.mp4", "old/evening.mp4", ODD_NAME])}
    return write_index(tmp_path_factory.mktemp("page") / "index", videos, archive, duration=2.0)


@pytest.fixture(scope="module")
def url(index):
    with serving(index) as (address, _):
        yield address


def get(url, path, method="GET", body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request(method, path, body, headers)
    with connection.getresponse() as response:
        return response.status, response.read(), response.headers


def test_only_its_own_names_are_answered(url):
    assert urlsplit(url).hostname == "127.0.0.1"
    for host in ("localhost:8000", "127.0.0.1", "[::1]:80"):
        assert get(url, "/?q=mayor", Host=host)[0] == 200
    for host in ("archive.example", "localhost.example:8000", "127.0.0.1.example", ""):
        status, body, _ = get(url, "/?q=mayor", Host=host)
        assert status == 403 and b"MAYOR" not in body


def test_only_indexed_files_are_served(url, index):
    known = video_id(index, "evening.mp4")
    for path in ("/frame/secret.txt?t=0", "/piece/..%2Fsecret.txt/0", "/static/../app.py", f"/crop/{known}/other"):
        assert get(url, path)[0] == 404
    assert [get(url, f"/piece/{known}/{number}")[0] for number in (0, 3, 4)] == [200, 200, 404]


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/?q=%22%3F", 400, "nothing to search for"),
        ("/?q=mayor&from=noon", 400, "is not a time"),
        ("/?q=mayor&confidence=high", 400, "between 0 and 1"),
        ("/?q=mayor&kind=poem", 400, "Unknown kind"),
        ("/?q=mayor&page=-9x", 200, "3 hits"),
        ("/?q=%FF%00absent", 200, "No line has"),
        ("/?q=mayor&line=nonsense~~roll~nan", 200, "not in this list"),
        ("/?status=lost", 200, "No video has that status"),
        ("/video/{}?line={}-000000~x~static~1", 200, "not in this list"),
        ("/video/{}?t=nan&programme=x&page=7", 200, "MAYOR 0"),
        ("/video/{}?q=absent", 200, "No line has"),
        ("/video/{}?kind=clock", 200, "the filters leave out 1"),
        ("/frame/{}?t=-1", 400, "number of seconds"),
        ("/footage/{}?programme=9", 404, "no programme 9"),
        ("/more/{}?q=mayor&after=5", 404, "no more hits"),
        ("/download/csv", 404, "no such download"),
    ],
)
def test_odd_requests_get_an_answer(url, index, path, status, message):
    answer = get(url, path.replace("{}", video_id(index, "evening.mp4")))
    assert answer[0] == status and message in answer[1].decode()


@pytest.mark.parametrize("format", FORMATS)
def test_a_download_holds_its_video_alone(url, index, format):
    for number, name in (0, "evening.mp4"), (2, ODD_NAME):
        status, body, headers = get(url, f"/download/{format}?video={video_id(index, name)}")
        assert status == 200 and "Set-Cookie" not in headers and headers.get_content_disposition() == "attachment"
        assert [n for n in range(3) if b"MAYOR %d" % n in body] in ([number], [] if format == "catalogue" else [number])


def test_hits_in_several_videos_download_as_a_zip(url):
    with zipfile.ZipFile(io.BytesIO(get(url, "/download/srt?q=mayor&path=evening.mp4")[1])) as files:
        assert b"MAYOR 1" in files.read("old/evening.mp4.srt") and b"MAYOR 0" in files.read("evening.mp4.srt")


def test_nothing_is_written_without_the_option_and_the_key(url, index):
    line = Index(index).table("lines").to_pylist()[0]
    change = {"line": line["line_id"], "check": str(Check.of(line)), "text": "Changed"}
    before = snapshot(index / "lines")
    assert get(url, "/correct", "POST", json.dumps(change), Authorization="Bearer None")[0] == 404
    client = create_app(Searcher(index), key="secret").test_client()
    for headers in ({}, {"Authorization": "Bearer "}, {"Authorization": "Bearer sécret"}, {"Cookie": "key=secret"}):
        assert client.post("/correct?key=secret", json=change, headers=headers).status_code == 403
    allowed = {"Authorization": "Bearer secret"}
    assert client.post("/correct", json=change, headers=allowed | {"Host": "other.example"}).status_code == 403
    assert (
        "Access-Control-Allow-Origin" not in client.options("/correct", headers={"Origin": "http://a.example"}).headers
    )
    for odd in (
        [],
        change | {"text": 5},
        change | {"check": ""},
        change | {"text": "a\0"},
        change | {"line": "\ud800"},
    ):
        assert client.post("/correct", json=odd, headers=allowed).status_code in (400, 409)
    assert "secret" not in client.get("/?q=mayor").text
    assert snapshot(index / "lines") == before and not (index / ".inbox").exists()


def test_the_page_follows_a_run(url, index):
    assert b"<mark>" not in get(url, "/?q=tonight")[1]
    write_index(index, {"late.mp4": [shown("Tonight", 0, 1)]})
    assert b"<mark>Tonight" in get(url, "/?q=tonight")[1]


def test_a_port_in_use_is_named(url, index):
    command = [sys.executable, "-m", "indexer", "serve", "--index", index, "--port", str(urlsplit(url).port)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 3 and "cannot listen" in result.stderr
