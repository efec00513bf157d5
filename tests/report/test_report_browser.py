"""The pages in Chromium, offline, as a reader uses them."""

import re
from contextlib import contextmanager
from io import BytesIO

import numpy as np
import pytest
from made_up import HOSTILE, made_up
from numpy.testing import assert_allclose
from pages import counts_of, page_data
from PIL import Image
from scipy.spatial.distance import pdist, squareform

import lj3dkit
from lj3dkit import report
from lj3dkit.analysis.embedding import Embedding
from lj3dkit.batch.overview import write_overview
from lj3dkit.batch.run import COLUMNS
from lj3dkit.batch.side_by_side import show_embedding

MARK = (11, 63, 212)  # the first mark's colour
WITHOUT_WEBGL = """if (location.hash) {
  const given = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (kind) { return kind === "2d" ? given.call(this, kind) : null; };
}"""


@pytest.fixture(scope="module")
def opened(browser):
    """Opens a page in the one tab, and fails if it erred, fetched anything or ran a name as a script."""
    tab = browser.new_context(offline=True, has_touch=True).new_page()
    tab.set_default_timeout(120_000)
    tab.add_init_script(WITHOUT_WEBGL)
    faults = []
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    @contextmanager
    def open_page(path, width=400, height=700, webgl=True):
        faults.clear()
        tab.set_viewport_size({"width": width, "height": height})
        tab.goto(path.as_uri() + ("" if webgl else "#without-webgl"))
        yield tab
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert tab.evaluate("window.attacked") is None
        assert faults == []

    return open_page


def pixels(image):
    return np.asarray(image.convert("RGB")).astype(int)


def screen(tab):
    """The 3D view without its buttons."""
    tab.wait_for_selector("#view[aria-busy=false]")
    tab.evaluate("for (const id of ['camera', 'hint', 'readout']) document.getElementById(id).style.opacity = 0")
    return pixels(Image.open(BytesIO(tab.locator("#tubes").screenshot())))


def differing(a, b):
    """The share of the drawn pixels that differ clearly."""
    return (abs(a - b).max(axis=2) > 70).sum() / (np.minimum(a, b).min(axis=2) < 230).sum()


def touch(tab, *paths):
    """Move a finger along each path of places in the view."""
    box, session = tab.locator("#view").bounding_box(), tab.context.new_cdp_session(tab)
    for step, places in enumerate(np.stack([np.linspace(*path, 4) for path in paths], axis=1)):
        points = [{"x": box["x"] + x, "y": box["y"] + y, "id": n} for n, (x, y) in enumerate(places)]
        session.send("Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def camera(tab):
    return tab.evaluate("[view.camera.axes, view.camera.reach]")


def find(tab, locus):
    tab.fill("#locus", locus)
    tab.press("#locus", "Enter")
    return tab.locator("#marks .locus").all_text_contents()


def test_a_locus_is_marked_on_every_copy_where_the_model_file_has_it(opened, tmp_path):
    result = made_up(("chr1a", "chr1b", "chr2a", "chr2b", "chrX"), beads=12, resolution=4_000_000)
    lj3dkit.save(result, tmp_path, write="3dg,report")
    rows = [line.split() for line in (tmp_path / "model.3dg").read_text().splitlines() if line[0] != "#"]
    own = [row for row in rows if row[0][:-1] == "chr2" and 8e6 <= int(row[1]) < 16e6]
    points = np.array([row[2:] for row in own], float) - np.array([row[2:] for row in rows], float).mean(axis=0)
    with opened(tmp_path / "report.html") as tab:
        assert find(tab, "2:9-15Mb") == [f"chr2{copy}:8,000,000-16,000,000" for copy in "ab"]
        shown = screen(tab)
        is_marked = (shown[..., 2] > shown[..., 0] + 110) & (shown[..., 0] < 70)
        axes, centre, scale = map(np.array, tab.evaluate("['axes', 'centre', 'scale'].map((key) => view.camera[key])"))
        assert np.linalg.det(axes) == pytest.approx(1)  # no mirror image
        expected = (points - centre) @ axes[:2].T * scale * [1, -1] + np.array(shown.shape[1::-1]) / 2
        assert len(expected) == 4
        assert all(is_marked[int(y) - 2 : int(y) + 3, int(x) - 2 : int(x) + 3].any() for x, y in expected)

        # A tap on each copy's marked bead pins it.
        box = tab.locator("#tubes").bounding_box()
        for x, y in expected[[0, 3]]:
            tab.touchscreen.tap(box["x"] + x, box["y"] + y)
        assert tab.locator("#pins .locus").all_text_contents() == [
            "chr2a:8,000,000-12,000,000",
            "chr2b:12,000,000-16,000,000",
        ]
        length, error = map(float, re.search(r"([\d.]+) ± ([\d.]+)", tab.text_content("#distance")).groups())
        doubt = result.ensemble.values["uncertainty"][[rows.index(own[0]), rows.index(own[3])]]
        assert (length, error) == pytest.approx(
            (np.linalg.norm(points[0] - points[3]), np.hypot(*doubt) / 3**0.5), abs=0.06
        )
        tab.click("#next")
        other = result.ensemble.xyz[1 - result.selected, [rows.index(own[0]), rows.index(own[3])]]
        assert float(re.search(r"[\d.]+", tab.text_content("#distance"))[0]) == pytest.approx(pdist(other)[0], abs=0.06)

        # A mark on a hidden chromosome, or outside the slice, would seem to lie in what is drawn.
        tab.click("#chains button[title=chr2a]")
        tab.wait_for_selector("#notices:has-text('2 marked beads outside the chosen')")
        tab.click("#chains button:text('All')")
        tab.select_option("#slice", "0")
        tab.fill("#depth", "1" if points[:, 0].mean() < 0 else "-1")
        tab.wait_for_selector("#notices:has-text('4 marked beads outside the slice')")
        assert tab.evaluate("[view.markedCount, view.names.size]") == [0, 0]
        tab.select_option("#slice", "")

        tab.press("#view", "Escape")
        for locus, message in {
            "chr9:1Mb": "no chromosome",
            "chr1:900Mb": "No bead",
            "chr1:9Mb-1Mb": "ends before",
        }.items():
            assert find(tab, locus) == []
            assert message in tab.text_content("#found")
        bed = f"track name=x\nGene,chrom,start,end\r\n{HOSTILE[0]},CHRX,4000000,8000000\n\nfar,chr9,1,2\n"
        tab.set_input_files("#bed", {"name": "genes.csv", "mimeType": "text/csv", "buffer": bed.encode()})
        tab.wait_for_selector("#marks li")
        assert "1 lies outside" in tab.text_content("#found")
        assert set(find(tab, HOSTILE[0].upper())) == {"chrX:4,000,000-8,000,000"}
        tab.press("#view", "Escape")
        assert find(tab, "genes") == ["chrX:4,000,000-8,000,000"]
        tab.set_input_files("#bed", {"name": "bad.bed", "mimeType": "text/plain", "buffer": b"title\nchr1\tNA\t5\n"})
        tab.wait_for_selector("#found:has-text('bad.bed: line 2')")


def test_the_saved_picture_is_the_view_after_zooming_dragging_and_colouring(opened, tmp_path):
    attack = made_up(HOSTILE, path='/home/me/=<img src=x onerror="window.attacked=1">;.pairs')
    with opened(report.write_report(attack, tmp_path, {HOSTILE[0]: np.arange(180.0)})) as tab:
        assert tab.locator("#view").bounding_box()["y"] < 200
        assert tab.text_content("#key b") == HOSTILE[0]
        assert tab.locator("#chains button").all_text_contents() == ["All", *HOSTILE]
        views = [screen(tab)]
        tab.hover("#view")
        tab.keyboard.down("Control")
        tab.mouse.wheel(0, -200)
        tab.keyboard.up("Control")
        tab.wait_for_function("() => view.camera.reach < view.camera.fittedReach")
        views.append(screen(tab))
        touch(tab, [(100, 200), (220, 230)])
        views.append(screen(tab))
        before = camera(tab)
        tab.select_option("#colouring", "chromosome")
        views.append(screen(tab))
        assert camera(tab) == before

        with tab.expect_download() as saving:
            tab.click("#save")
        assert re.fullmatch(r"img-src-[\w-]+-chromosome\.png", saving.value.suggested_filename)
        with Image.open(saving.value.path()) as picture:
            assert (picture.width, round(picture.info["dpi"][0])) == (3000, 300)
            height, width = views[0].shape[:2]
            bottom = round(3000 * height / width)
            saved = pixels(picture.resize((width, height), Image.Resampling.BOX, (0, 0, 3000, bottom)))
            key = {colour[:3] for _, colour in picture.crop((0, bottom, 3000, picture.height)).getcolors(10**6)}
        assert differing(saved, views[-1]) < 0.06
        assert min(differing(saved, earlier) for earlier in views[:-1]) > 0.4
        assert {(230, 25, 75), (60, 180, 75), (67, 99, 216)} < key

        # The scale bar is as long as it says, at this zoom.
        is_ink = (views[-1][-17:-12, : width // 2].max(axis=2) < 90).any(axis=0)
        bar = is_ink[15:].argmin() / tab.evaluate("view.camera.scale")
        assert min(abs(bar / length - 1) for length in (1, 2, 5, 10)) < 0.04

        touch(tab, [(150, 200), (100, 200)], [(200, 200), (250, 200)])
        assert camera(tab) == [before[0], pytest.approx(before[1] / 3, rel=0.05)]
        before = camera(tab)
        tab.press("#view", "-")
        tab.press("#view", "ArrowLeft")
        assert camera(tab)[0] != before[0] and camera(tab)[1] > before[1]
        before = camera(tab)
        tab.hover("#view")
        tab.mouse.wheel(0, 60)
        tab.wait_for_function("() => scrollY > 0")
        assert camera(tab) == before


def test_the_map_and_the_structure_mark_each_other(opened, tmp_path):
    result = made_up(beads=100)
    result.ensemble.values["support"][:] = np.where(np.arange(200) < 30, 0, 5)
    with opened(report.write_report(result, tmp_path), 1100, 580) as tab:
        screen(tab)
        assert "Not drawn: 30 beads" in tab.text_content("#notices")
        box = tab.locator("#map").bounding_box()

        def over(across, down):
            side = (box["width"] - 36) / 200
            return box["x"] + 30 + side * (across + 0.5), box["y"] + 6 + side * (down + 0.5)

        tab.mouse.move(*over(40, 120))
        tab.mouse.down()
        tab.mouse.move(*over(59, 149))
        tab.mouse.up()
        assert tab.locator("#marks .locus").all_text_contents() == [
            "chr1:4,000,000-6,000,000",
            "chr2:2,000,000-5,000,000",
        ]
        assert (abs(screen(tab) - MARK).max(axis=2) < 40).sum() > 200

        tab.press("#view", "Escape")
        tab.click("#chains button[title=chr2]")
        screen(tab)
        view = tab.locator("#view").bounding_box()
        tab.keyboard.down("Shift")
        tab.mouse.move(view["x"] + 2, view["y"] + 2)
        tab.mouse.down()
        tab.mouse.move(view["x"] + view["width"] - 2, view["y"] + view["height"] - 2)
        tab.mouse.up()
        tab.keyboard.up("Shift")
        assert tab.locator("#marks .locus").all_text_contents() == ["chr2:0-9,966,667"]
        screen(tab)
        strip = pixels(Image.open(BytesIO(tab.locator("#map").screenshot())))[2, 32:-8]
        assert (abs(strip - MARK) < 10).all()


READ_CHART = """(figure) => {
  const svg = figure.querySelector("svg"), all = (selector) => [...svg.querySelectorAll(selector)];
  const ticks = (kind, axis) => all(kind).map((text) => [text.textContent, +text.getAttribute(axis)]);
  const shape = (each) => each.getAttribute("d") ?? `M${each.getAttribute("cx")} ${each.getAttribute("cy")}`;
  return svg && {
    x: ticks(".x-tick", "x"), y: ticks(".y-tick", "y"), right: ticks(".right-tick", "y"),
    series: all(":scope > g[data-label]").map((group) => [...group.children].map(shape).join("")),
    cells: all(".cell title").map((title) => +title.textContent.split(": ")[1]),
  };
}"""


def reading_of(ticks, axis):
    """From values to pixels, as a reader would judge it from the labels."""
    given, warp = {text: value for value, text in axis["ticks"] or ()}, np.log if axis["is_log"] else np.asarray
    values = [given[text] if given else float(text.replace(",", "")) for text, _ in ticks]
    line = np.polyfit(warp(values), [place for _, place in ticks], 1)
    return lambda shown: np.polyval(line, warp(shown))


def corners(path):
    """Where an SVG path goes, and how often it lifts the pen."""
    points = [(0, 0)]
    for command, numbers in re.findall(r"([MLHV])([^MLHV]+)", path):
        (x, y), given = points[-1], [*map(float, numbers.split())]
        points.append({"H": (given[0], y), "V": (x, given[0])}.get(command, given))
    return np.array(points[1:]), path.count("M")


def test_the_charts_and_the_map_show_their_numbers(opened, each_kind, tmp_path):
    path = report.write_report(each_kind, tmp_path)
    with opened(path, webgl=False) as tab:
        assert tab.is_visible("#no-view")
        for name, chart in page_data(path)["charts"].items():
            seen = tab.eval_on_selector(f"figure#{name}", READ_CHART)
            assert_allclose(seen["cells"], np.ravel(chart["cells"]["values"]) if chart["cells"] else [], atol=5e-4)
            for series, shape in zip(chart["series"], seen["series"], strict=True):
                side = "right" if series["is_right"] else "y"
                x, y, (points, strokes) = np.array(series["x"]), np.array(series["y"], float), corners(shape)
                if series["kind"] == "stairs":
                    x, y = np.repeat(x, 2), np.concatenate([[0], np.repeat(y, 2), [0]])
                elif series["kind"] == "ranges":
                    x, y = np.repeat(x, 2), y.ravel()
                elif series["kind"] == "line":
                    assert strokes == (np.diff(np.isfinite(y), prepend=False) & np.isfinite(y)).sum()
                expected = np.column_stack(
                    [reading_of(seen["x"], chart["x"])(x), reading_of(seen[side], chart[side])(y)]
                )
                assert_allclose(points, expected[np.isfinite(y)], atol=0.2)

        apart, counts = squareform(pdist(each_kind.structure.xyz)), counts_of(each_kind)
        read = "mapPixels(...contactMap.sides, 'both').canvas.getContext('2d')"
        read += f".getImageData(0, 0, {len(apart)}, {len(apart)})"
        shown = np.reshape(tab.evaluate(f"[...{read}.data]"), (*apart.shape, 4))[..., :3]
        ramp = np.array([[*bytes.fromhex(colour[1:])] for colour in page_data(path)["distanceColours"]])
        above = np.triu_indices(len(apart), 1)
        level = abs(shown[above][:, None] - ramp).sum(axis=2).argmin(axis=1)
        assert_allclose(level / (len(ramp) - 1), apart[above] / apart.max(), atol=0.01)
        grey, counts = shown[..., 0].T[above], counts[above]
        assert ((grey == 255) == (counts == 0)).all()
        assert (np.diff(grey[np.argsort(counts)]) <= 0).all()

        tab.check("#rejected")
        if each_kind.summary["consensus"]:
            rejected = (counts >= np.quantile(counts[counts > 0], 0.9)) & (
                apart[above] > np.median(apart[above][counts > 0])
            )
        else:
            rejected = (counts > 0) & (apart[above] > 7.5 * lj3dkit.bond_length(each_kind.structure))
        tab.wait_for_selector(f"#notices:has-text('Red lines: {rejected.sum()} ')")
        dots = tab.evaluate("mapPixels(...contactMap.sides, 'both').dots.filter((dot) => dot[2] === REJECTED_COLOUR)")
        assert sorted(dot[:2] for dot in dots) == np.transpose(above)[rejected].tolist()


def test_a_notebook_shows_the_same_view(opened, tmp_path):
    cell = made_up(("chr2",))._repr_html_()
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{cell}", encoding="utf-8")
    with opened(tmp_path / "notebook.html") as tab:
        assert (np.ptp(screen(tab.frames[1]), axis=2) > 60).sum() > 2000
        assert find(tab.frames[1], "1Mb") == ["chr2:1,000,000-1,100,000"]


def test_the_overview_sorts_filters_and_names_ten_thousand_cells(opened, tmp_path):
    done = dict.fromkeys(COLUMNS) | {"status": "done", "verdict": "well determined", "misfit": 1.0}
    rows = [
        done | {"cell": f"c{n}", "folder": f"cells/c{n}", "contacts": 1000 + n, "type": HOSTILE[n % 2]}
        for n in range(10_000)
    ]
    rows[77] |= {"misfit": 5.0}
    rows[7799] |= {"findings": "Two nuclei: 2.5% contradict it: a doublet. Joined chromosomes: at chr3:9.5 Mb."}
    rows[5] |= {"cell": HOSTILE[0], "status": "failed", "reason": "too sparse", "folder": None, "misfit": None}
    report.write_report(made_up(), tmp_path / "cells/c77", cell="c77")
    write_overview(tmp_path, rows, ["type"])
    columns = {name: [row[name] for row in rows[:4]] for name in rows[0]}
    show_embedding(tmp_path, Embedding(np.eye(4)[:, :2], np.array([0.6, 0.4])), ["span"], columns, "type")
    assert (tmp_path / "index.html").stat().st_size < 2.5e6
    with opened(tmp_path / "index.html") as tab:
        assert tab.locator("#rows tr").count() == 100
        assert sorted(tab.locator("#cells svg .legend").all_text_contents()) == sorted(HOSTILE[:2])
        assert tab.locator("#cells path.points").count() == 2
        for _ in range(2):
            tab.click("th:has-text('Contacts') button")
        assert tab.locator("#rows .cell").all_text_contents()[:2] == ["c9999", "c9998"]
        tab.select_option("#outcome", "failed")
        tab.wait_for_selector("#matching:has-text('1 of 10,000')")
        assert tab.locator("#rows td").all_text_contents()[:2] == [HOSTILE[0], "Failedtoo sparse"]
        tab.select_option("#outcome", "")
        tab.fill("#least", "1010")
        tab.wait_for_selector("#matching:has-text('9,990 of')")
        tab.fill("#search", "C77")
        tab.wait_for_selector("#matching:has-text('111 of')")

        tab.locator("#misfit svg").scroll_into_view_if_needed()
        path = tab.locator("#misfit path.points").last.get_attribute("d")
        x, y = min(([*map(float, place)] for place in re.findall(r"M([\d.]+),([\d.]+)", path)), key=lambda at: at[1])
        tab.hover("#misfit svg", position={"x": x, "y": y})
        assert tab.text_content("#misfit .floating a") == "c77"
        tab.click("#misfit svg", position={"x": x, "y": y})
        tab.click("#back")
        tab.wait_for_selector("#matching:has-text('111 of')")  # as the reader left it
        assert tab.locator("#rows .cell").first.text_content() == "c7799"
        assert tab.locator("#rows summary").all_text_contents() == ["Two nuclei · Joined chromosomes"]
