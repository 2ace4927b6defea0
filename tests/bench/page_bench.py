"""Times each view of the web page, from opening its link in a new tab to its first frame.

Usage: tests/bench/run page_bench
It needs fill_catalog, which is built with -DOPKILN_BENCHMARKS=ON.
"""

import statistics
import subprocess
import tempfile
from pathlib import Path

import onnx
from playwright.sync_api import Browser

import examples
from browser import SHOWN, chromium
from harness import BIN, TARGET, Server

ROUNDS = 5
SMALL, LARGE = 100, 10_000
VIEWS = {
    "fleet": "",
    "fleet's heat map": "types",
    "its fullest cell": "users?op=Conv&type=float",
    "product": "products/product7",
    "product with a library": "products/camera",
    "product's heat map": "products/product7/types",
    "model": "products/product7/member?name=model7.onnx",
    "history": "products/product7/history",
    "releases and difference": "products/product7/releases",
    "release": "products/product7/releases/1",
    "builds": "builds",
}
NOTE_FIRST_FRAME = f"""
  window.shownAt = new Promise((resolve) => {{
    const check = () => document.querySelector("{SHOWN}")
      ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(check);
    requestAnimationFrame(check);
  }});"""


def milliseconds(browser: Browser, url: str) -> float:
    """With an empty cache."""
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script(NOTE_FIRST_FRAME)
        page.goto(url)
        shown_at = float(page.evaluate("window.shownAt"))
        assert page.get_by_role("alert").count() == 0, page.inner_text("main")
        return shown_at


def measure(browser: Browser, folder: Path, models: int) -> dict[str, float]:
    server = Server(folder, "--http", "127.0.0.1:0")
    subprocess.run([BIN / "fill_catalog", server.data, str(models)], check=True)
    digits = folder / "digits.onnx"
    onnx.save(examples.digits(), digits)
    with server:
        server.upload("camera", digits)
        server.build("camera")
        server.call("release", "create", "product7@1", "--no-library")
        server.upload("product7", digits)
        server.call("release", "create", "product7@2", "--no-library")
        server.call("budget", "--product", "product7", "--target", TARGET, "1MB")
        return {
            name: statistics.median(milliseconds(browser, f"{server.url}#/{path}") for _ in range(ROUNDS))
            for name, path in VIEWS.items()
        }


def main(folder: Path) -> None:
    with chromium() as browser:
        small, large = (measure(browser, folder / str(models), models) for models in (SMALL, LARGE))
    print(f"{'Models in 100 products':26} {SMALL:9,} {LARGE:9,}  ratio")
    for name in VIEWS:
        print(f"{name:26} {small[name]:6.0f} ms {large[name]:6.0f} ms {large[name] / small[name]:6.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
