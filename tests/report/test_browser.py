import shutil

import pytest
from playwright.sync_api import sync_playwright

import genetempo as gt


def test_the_gene_search_works_offline(run, files, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    gene, odd = gt.fuse([gt.read(path) for path in files]).ranked[2], "<img src=x onerror=alert(1)>"
    for path in files:
        path.write_text(path.read_text().replace(gene, odd))
    run("fuse", *files, "--out", tmp_path)
    with sync_playwright() as playwright:
        page, faults = (
            playwright.chromium.launch(executable_path=browser).new_page(offline=True),
            [],
        )
        for event in ("pageerror", "requestfailed", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.goto((tmp_path / "report.html").as_uri())
        first = page.get_attribute("[data-name=fused]", "points")
        page.fill("#gene", "<IMG")
        assert page.inner_text("#status").startswith(f"{odd}: rank 3 of")
        assert page.get_attribute("[data-name=fused]", "points") != first
        assert page.locator("#profile polyline").count() == len(files) + 1
        page.fill("#gene", "nonesuch")
        assert page.inner_text("#status") == 'No selected gene matches "nonesuch".'
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert faults == []
