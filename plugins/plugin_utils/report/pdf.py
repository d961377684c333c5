"""The report's page, printed by Chromium."""

from __future__ import annotations

import shutil
from pathlib import Path

from ...module_utils.errors import BenchError

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_FOOTER = (
    '<div style="font: 8px sans-serif; width: 100%; text-align: center">'
    '<span class="title"></span>, page <span class="pageNumber"></span> of <span class="totalPages"></span></div>'
)


def find_browser() -> str:
    if not (browser := next(filter(None, map(shutil.which, _BROWSERS)), None)):
        raise BenchError(f"report_pdf needs one of {', '.join(_BROWSERS)} on the controller's PATH")
    return browser


def as_pdf(page_file: Path) -> bytes:
    from playwright.sync_api import Error, sync_playwright

    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=find_browser()).new_page()
            page.emulate_media(media="print", color_scheme="light")
            page.set_viewport_size({"width": 1030, "height": 700})  # A4 on its side, less the margins.
            page.goto(page_file.as_uri(), timeout=0)
            page.evaluate("preparePrint()")
            return page.pdf(
                prefer_css_page_size=True,
                print_background=True,
                outline=True,
                tagged=True,
                display_header_footer=True,
                header_template="<div></div>",
                footer_template=_FOOTER,
            )
    except Error as error:
        raise BenchError(f"Chromium could not print the report: {error.message[:300]}") from None
