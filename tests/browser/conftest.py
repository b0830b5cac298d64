import shutil

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from browser.site import build, serving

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
    expect.set_options(timeout=30_000)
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


@pytest.fixture
def page(browser, url):
    """A tab that must run no script in error, and fetch from nowhere but this machine."""
    faults = []

    def note(request):
        if not request.url.removeprefix("blob:").startswith("http://127.0.0.1:"):
            faults.append(request.url)

    with browser.new_context(base_url=url, viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", note)
        yield page
    assert not faults
