import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from corpus.clicklog.traffic import scan_traffic
from tests.service.serving import KEYS, Server

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(require):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    require(program, "no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if it has a script error, opens an alert or asks another origin for anything."""
    contexts, mishaps = [], []

    def open_page(server, path="/", **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.searches = []
        page.on("pageerror", lambda error: mishaps.append(error))
        page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(server.url) or mishaps.append(request.url))
        page.on("request", lambda request: "/search?" in request.url and page.searches.append(request.url))
        page.goto(server.url + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert mishaps == []


def search(page, query):
    page.fill("#query", query)
    page.press("#query", "Enter")


def test_it_compares_explains_and_sends_a_click(visit, taught):
    page = visit(taught)
    search(page, "kiosk")
    best = page.locator("#clickrank .result").first
    expect(page.locator("#bm25 .title").first).to_have_text("Kiosk")
    expect(best.locator(".title")).to_have_text("Lobby terminals")
    expect(best.locator(".move")).to_have_text("↑ 1")
    expect(best.locator("mark")).to_have_text("kiosk")
    expect(page.locator("#links .up")).to_have_count(1)
    best.locator("summary").click()
    expect(best.locator("table")).to_contain_text("click_rate")

    best.locator(".title").click()
    expect(best.locator(".receipt")).to_have_text("Click recorded")
    log = scan_traffic(taught.data).filter(user_id=page.evaluate("localStorage.user")).collect()
    assert log["search_id"].n_unique() == 1
    assert log.filter("clicked").select("query", "doc_id", "position").rows() == [("kiosk", "kiosk-b", 1)]


def test_it_pages_and_goes_back(visit, server):
    page = visit(server, "/#q=laptop")
    page.click("#more")
    expect(page.locator("#clickrank .rank")).to_have_text([str(n) for n in range(1, 21)])
    search(page, "xylophone")
    expect(page.locator("#clickrank")).to_contain_text("Nothing found")
    page.go_back()
    expect(page.locator("#clickrank .result")).to_have_count(10)


def test_markup_and_script_addresses_stay_harmless(visit, server):
    title = "😀 <script>alert(1)</script><img src=x onerror=alert(2)> platypus"
    server.put("hostile", title=title, body=title, url="javascript:alert(3)", acl=None).raise_for_status()
    page = visit(server, "/#q=platypus")
    expect(page.locator(".result h3")).to_have_text([title, title])
    expect(page.locator(".result mark")).to_have_text(["platypus"] * 4)
    expect(page.locator(".result :is(a, img, script)")).to_have_count(0)
    page.click("#clickrank .title")
    expect(page.locator(".receipt")).to_be_visible()
    search(page, "install client")
    expect(page.locator("#clickrank a")).to_have_attribute("href", "https://wiki.example/vpn")


def test_in_chinese_on_a_phone_nothing_is_sent_while_composing(visit, server):
    page = visit(server, locale="zh-CN", viewport={"width": 360, "height": 740})
    expect(page.locator("#search button")).to_have_text("搜索")
    page.focus("#query")
    input_method = page.context.new_cdp_session(page)
    input_method.send("Input.imeSetComposition", {"text": "da'yin", "selectionStart": 6, "selectionEnd": 6})
    page.evaluate("document.querySelector('#search').requestSubmit()")
    input_method.send("Input.insertText", {"text": "打印机"})
    page.click("#search button")
    expect(page.locator("#clickrank .title")).to_have_text("打印机脱机处理")
    assert len(page.searches) == 2
    assert not any("yin" in address.partition("&")[0] for address in page.searches)

    expect(page.locator("#bm25")).to_be_hidden()
    page.click(".tabs [data-side=bm25]")
    expect(page.locator("#bm25")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.click("#language")
    expect(page.locator("#search button")).to_have_text("Search")


def test_it_asks_for_the_key(visit, data):
    with Server(data=data, **KEYS) as server:
        page = visit(server, "/#q=payroll")
        expect(page.locator("#key-needed")).to_be_visible()
        page.fill("[name=apiKey]", KEYS["api_key"])
        page.fill("[name=groups]", "it, hr")
        page.press("[name=groups]", "Enter")
        expect(page.locator("#clickrank .title")).to_have_text("VPN for payroll staff")


def test_the_reference_lists_the_api_and_tries_it(visit, server):
    page = visit(server, "/docs")
    operation = page.locator("details").first
    operation.locator("summary").click()
    expect(operation).to_contain_text("results.snippet")
    operation.locator("button").click()
    expect(operation.locator("pre")).to_contain_text("VPN keeps dropping")
    expect(page.locator("summary > code")).to_contain_text(["/search", "/feedback", "/rerank", "/documents/{id}"])
