"""The page, in a real browser."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from browser import SHOWN, chromium
from harness import TARGET, Server
from split_models import split_model
from test_ort_versions import of_opset
from test_queue import Compiles, start
from tiny_models import binary, custom
from web_fleet import HTTP, MARKUP, ODD_NAME

PATIENCE_MILLISECONDS = 60_000
expect.set_options(timeout=PATIENCE_MILLISECONDS)


@pytest.fixture(scope="module")
def context():
    with chromium() as browser, browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        yield context


@pytest.fixture
def page(context):
    """It fails the test for a script's error, a breach of the content policy, or a request elsewhere."""
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: "://127.0.0.1:" not in request.url and faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def follow(page, name, title):
    page.get_by_role("link", name=name, exact=True).first.click()
    expect(page).to_have_title(f"{title} · opkiln")


def row(page, text):
    return page.get_by_role("row").filter(has_text=text)


def test_from_the_fleet_through_a_cell_to_a_model_and_its_products_header(web, page):
    page.goto(web.url)
    expect(row(page, "camera")).to_contain_text("% of 1.0 MB")
    follow(page, "Types", "Types")
    follow(page, "Mul, double: 2 models, 2 nodes", "Mul · double")
    expect(page.locator("tbody a")).to_have_text(["mul.onnx", ODD_NAME])
    follow(page, "mul.onnx", "mul.onnx · camera")
    page.reload()
    expect(row(page, "Mul").first).to_contain_text("double, double → double")

    follow(page, "camera", "camera")
    with page.expect_download() as download:
        page.get_by_role("link", name="allowed_types.inc").click()
    assert download.value.suggested_filename == "allowed_types.inc"
    assert download.value.path().read_text() == web.text("header", "--product", "camera")


def test_names_stay_text(web, page):
    def assert_shows(text):
        expect(page.locator("main")).to_contain_text(text)
        assert page.locator("main :is(script, img)").count() == 0

    page.goto(f"{web.url}#/products/doorbell")
    for warnings in (page.locator(".warnings").first, page.locator(".warnings").last):
        expect(warnings).to_contain_text("<img/src=x>")
    assert_shows(ODD_NAME)
    follow(page, ODD_NAME, f"{ODD_NAME} · doorbell")
    expect(row(page, "Mul").first).to_contain_text(MARKUP)
    assert_shows(ODD_NAME)
    page.go_back()
    follow(page, "History", "History · doorbell")
    assert_shows(MARKUP)
    page.goto(f"{web.url}#/products/doorbell/types")
    row(page, "<img/src=x>").get_by_role("link").first.click()
    assert_shows("custom.onnx")
    page.goto(f"{web.url}#/products/<img src=x>")
    assert_shows("'<img src=x>' is no product name")


def test_the_heat_map_works_by_keyboard(web, page):
    page.goto(f"{web.url}#/products/camera/types")
    page.get_by_role("searchbox").press("Tab")
    expect(page.locator(":focus")).to_have_accessible_name("Add, float: 1 model, 1 node")
    page.get_by_role("searchbox").fill("mul")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_title("Mul · double · opkiln")

    page.goto(f"{web.url}#/types")
    page.get_by_role("searchbox").press("Tab")
    page.get_by_role("link", name="Add, float").press("ArrowDown")
    expect(page.locator(":focus")).to_have_accessible_name(re.compile("<img/src=x>"))


def test_the_picture_of_a_library_is_to_scale(web, page):
    library = web.json("size", "--product", "camera", "--target", TARGET, "--quick")["library"]
    page.goto(f"{web.url}#/products/camera")
    whole, runtime = page.locator(".treemap").bounding_box(), page.locator(".tile.runtime")
    boxes = [tile.bounding_box() for tile in runtime.all()]  # The fast paths have one of their own.
    share = sum(box["width"] * box["height"] for box in boxes) / (whole["width"] * whole["height"])
    expect(runtime.first).to_have_attribute("title", re.compile(r"checking nodes: [\d,]+ bytes"))
    assert share == pytest.approx(library["runtime_bytes"] / library["bytes"], rel=0.01)
    expect(page.locator(".tile.kernel")).to_have_count(len(library["kernels"]))


def test_an_upgrade_is_previewed(page, tmp_path):
    with Server(tmp_path, *HTTP) as server:
        gelu, recent = (
            of_opset(tmp_path / "gelu.onnx", 20, "y = Gelu(x)"),
            of_opset(tmp_path / "new.onnx", 23),
        )
        server.upload("camera", gelu, recent)
        server.call("set", "-p", "camera", "--ort-version", "1.17")
        page.goto(server.url)
        follow(page, "Upgrade", "Upgrade")
        expect(row(page, "camera/new.onnx")).to_contain_text("1.171.23")
        page.goto(f"{server.url}#/products/camera/upgrade")
        expect(page).to_have_title("Upgrade · camera · opkiln")
        page.get_by_label("To").select_option("1.26")
        expect(row(page, "Sqrt")).to_contain_text(re.compile("^remove.*version 13, float$"))
        expect(page.get_by_role("heading", name="Downloads for 1.26")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("link", name="required_ops.config").click()
        assert download.value.path().read_text() == server.text(
            "config", "-p", "camera", "--ort-version", "1.26"
        )


def test_two_releases_are_compared(web, page):
    page.goto(f"{web.url}#/products/camera/releases")
    expect(page.locator(".bar")).to_have_count(2)
    expect(row(page, "mul.onnx")).to_contain_text("add")
    expect(row(page, "double")).to_contain_text("Mul")
    page.get_by_label("From").select_option("1.1+rc")
    expect(page.locator("main")).to_contain_text("They have the same members and kernels.")
    page.get_by_label(re.compile("^To")).select_option("1.0")
    expect(row(page, "mul.onnx")).to_contain_text("remove")


def test_cmake_fetches_a_release_with_the_pages_snippet(web, page, tmp_path):
    page.goto(f"{web.url}#/products/camera/releases/1.0")
    page.get_by_text("Fetch it with CMake").click()
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.24)
project(app NONE)
{page.locator(".snippet code").inner_text()}
get_target_property(library opkiln::shared IMPORTED_LOCATION)
file(COPY ${{library}} DESTINATION ${{CMAKE_SOURCE_DIR}})
""")
    subprocess.run(["cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja"], check=True)
    web.call("release", "download", "camera@1.0", "-o", tmp_path / "expected")
    assert (tmp_path / "libopkiln.so").read_bytes() == (tmp_path / "expected/lib/libopkiln.so").read_bytes()


def test_every_view_fits_a_narrow_screen(web, page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(web.url)
    unseen, seen = {"#/"}, set()
    while unseen:
        address = unseen.pop()
        seen.add(address)
        page.evaluate(
            "(to) => { document.querySelector('main').ariaBusy = true; location.hash = to }", address
        )
        page.wait_for_selector(SHOWN, state="attached")
        assert page.get_by_role("alert").count() == 0, address
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
        unseen |= set(page.eval_on_selector_all("a[href^='#']", "(all) => all.map((a) => a.hash)")) - seen
    assert {"#/builds", "#/products/camera/history", "#/products/camera/releases/1.0"} <= seen


def test_an_empty_server_shows_the_first_command_and_then_follows_builds(page, tmp_path):
    compiles, server = Compiles(tmp_path / "tools"), Server(tmp_path / "server", *HTTP, "--builds", 1)
    server.search_path = f"{tmp_path / 'tools'}:{server.search_path}"
    compiles.hold.touch()
    compiles.spoil.touch()
    with server:
        page.goto(server.url)
        expect(page.locator(".snippet")).to_contain_text("opkiln upload --product")
        server.upload("camera", binary(tmp_path / "add.onnx"))
        expect(row(page, "camera")).to_be_visible()

        follow(page, "Builds", "Builds")
        server.upload("speech", binary(tmp_path / "mul.onnx", "Mul"))
        first, second = (start(server, product)[:12] for product in ("camera", "speech"))
        expect(row(page, first)).to_contain_text("running")
        expect(row(page, second)).to_contain_text("queued")
        follow(page, first, f"Build {first}")
        compiles.hold.unlink()
        expect(page.locator(".log")).to_contain_text("-fno-such-flag")


def test_the_page_tells_what_cannot_be_built_and_counts_external_files(page, tmp_path):
    with Server(tmp_path / "server", *HTTP) as server:
        split_model(tmp_path, {"a.data": 1, "b.data": 2, "c.data": 3})
        (tmp_path / "c.data").unlink()
        server.upload("chat", tmp_path / "model.onnx")
        server.upload("doorbell", custom(tmp_path / "custom.onnx"))
        page.goto(server.url)
        expect(row(page, "doorbell")).to_contain_text("cannot be built")
        expect(row(page, "chat")).to_contain_text(re.compile(r"2\.\d KB.*not built"))
        follow(page, "chat", "chat")
        expect(row(page, "model.onnx")).to_contain_text(re.compile(r"weights absent.*2\.\d KB"))
        follow(page, "model.onnx", "model.onnx · chat")
        expect(row(page, "a.data")).to_contain_text("1.2 KB")
        expect(row(page, "c.data")).to_contain_text("absent")
        page.go_back()
        follow(page, "History", "History · chat")
        expect(page.locator("main")).to_contain_text("with 2 files of 2.4 KB")
