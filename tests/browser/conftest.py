import shutil

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from browser.site import build, serving

PATIENCE_MILLISECONDS = 60_000
QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "services.settings.server": "data:,",
}


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    """An index. Tests may add videos to it, and change only those."""
    return build(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="package")
def served(site):
    with serving(site, "--edit") as address_and_process:
        yield address_and_process


@pytest.fixture(scope="package")
def url(served):
    """Without the key."""
    return served[0].partition("#")[0]


@pytest.fixture(scope="package", params=["chromium", "firefox"])
def browser(request):
    names = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}[request.param]
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"needs {request.param}")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        if request.param == "chromium":
            yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", *QUIET_CHROMIUM])
            return
        launched = playwright.firefox.launch(
            executable_path=program, channel="moz-firefox", firefox_user_prefs=QUIET_FIREFOX
        )
        try:
            launched.new_context().close()
        except Error as error:
            pytest.skip(f"this Playwright cannot drive this Firefox: {error.message}")
        yield launched


@pytest.fixture(scope="package")
def tab(browser, url):
    """A tab, which is slow to open, and all that goes wrong in it."""
    faults = []

    def note(request):
        if not request.url.removeprefix("blob:").startswith(url):
            faults.append(request.url)

    def note_error(error):
        if "Image corrupt or truncated" not in error.message:  # Firefox, of a picture on its way when a page is left
            faults.append(error)

    with browser.new_context(base_url=url) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.on("pageerror", note_error)
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", note)
        yield page, faults


@pytest.fixture
def page(tab):
    """It must run no script in error, and fetch from nowhere but the server."""
    page, faults = tab
    faults.clear()
    page.set_viewport_size({"width": 1280, "height": 800})
    yield page
    page.evaluate("localStorage.clear(); sessionStorage.clear(); document.getElementById('close').click()")
    assert not faults
