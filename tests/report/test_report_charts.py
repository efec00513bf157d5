"""Each plot against sums over every pair of beads. test_report_browser.py checks the page against the same charts."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from made_up import HOSTILE, made_up
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pages import counts_of
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform

from lj3dkit import report
from lj3dkit.report import charts, energy_charts
from lj3dkit.report.figures import PLOTS
from lj3dkit.result import TRACE


def drawn(plot, result, **options):
    return plot(result, Figure().add_subplot(), **options)


def legend(ax):
    return [text.get_text() for text in ax.figure.axes[-1].get_legend().get_texts()]


def with_points(result, xyz):
    return replace(result, ensemble=replace(result.ensemble, xyz=np.stack([xyz] * len(result.ensemble)).astype(float)))


def with_trace(rows, terms):
    return replace(made_up(), trace=np.array(rows, TRACE), trace_terms={k: np.array(v) for k, v in terms.items()})


def test_contact_probability(each_kind):
    bins, apart = each_kind.ensemble.bins, squareform(pdist(each_kind.structure.xyz))

    def on_chains(step):
        return np.concatenate([np.diagonal(apart[own, own], step) for own in bins.slices])

    ax = drawn(report.plot_contact_probability, each_kind)
    steps = np.round(ax.lines[0].get_xdata() * 1e6 / bins.resolution).astype(int)
    shares = np.array([np.mean(on_chains(step) <= 2.5 * np.median(on_chains(1)) + 1e-9) for step in steps])
    assert_allclose(ax.lines[0].get_ydata(), np.where(shares > 0, shares, np.nan))
    rings = [line for line in ax.lines if line.get_markerfacecolor() == "white"]
    assert_allclose([x for line in rings for x in line.get_xdata()], ax.lines[0].get_xdata()[shares == 0])
    assert ax.get_ylim()[0] < shares[shares > 0].min()


def test_where_no_pair_touches_the_curve_breaks_and_stands_at_zero():
    turn = np.arange(60) * 2 * np.pi / 20  # a tight helix, whose turns touch
    helix = with_points(made_up(("a",)), np.column_stack([np.cos(turn), np.sin(turn), turn / 20]))
    ax = drawn(report.plot_contact_probability, helix)
    line, _, rings = ax.lines[:3]
    touching = np.round(line.get_xdata()[np.isfinite(line.get_ydata())] * 10)
    assert touching.tolist() == [1, 2, 18, 19, 20, 21, 22]
    assert len(rings.get_xdata()) == len(line.get_xdata()) - len(touching)
    zero = {label.get_text(): label.get_position()[1] for label in ax.get_yticklabels()}["0"]
    assert set(rings.get_ydata()) == {zero}


def test_the_reference_slopes():
    lines = [each for each in charts.contact_probability_chart(made_up()).series if "Slope" in each.label]
    assert_allclose([np.polyfit(np.log(each.x), np.log(each.y), 1)[0] for each in lines], [-1, -1.5])


def test_theta_classes(each_kind, monkeypatch):
    monkeypatch.setattr(charts, "THETA_SHARE", 1)
    own = each_kind.ensemble.bins.slices[0]
    touches = counts_of(each_kind)[own, own] > 0
    beads = np.arange(len(touches))
    kernel = np.exp(-((beads[:, None] - beads) ** 2) / 2.0) * (abs(beads[:, None] - beads) <= 5)
    theta, apart = (
        squareform(kernel @ (touches | touches.T) @ kernel, checks=False),
        pdist(each_kind.structure.xyz[own]),
    )
    classes = theta >= 1, (theta > 0.7) & (theta < 1), theta <= 0.7
    ax = drawn(report.plot_theta_classes, each_kind)
    for patch, members, label in zip(ax.patches, classes, legend(ax), strict=True):
        shares, edges, _ = patch.get_data()
        counts = np.histogram(apart[members].clip(max=edges[-1]), edges)[0]
        assert_allclose(shares, 100 * counts / max(members.sum(), 1))
        assert label.endswith("none") == (not members.any())


def test_replicates(each_kind):
    first, second = each_kind.ensemble.xyz[:, each_kind.ensemble.values["support"] > 0]
    rmsd = np.sqrt(2 - 2 * np.sqrt(1 - procrustes(first, second)[2]))
    ax = drawn(report.plot_replicates, each_kind)
    assert_allclose(ax.images[0].get_array(), [[0, rmsd], [rmsd, 0]], atol=1e-6)
    assert ax.images[0].get_clim() == (0, 1.2)


def test_radial_position(each_kind):
    xyz, bins = each_kind.structure.xyz, each_kind.ensemble.bins
    radius = np.linalg.norm(xyz - xyz.mean(axis=0), axis=1)
    radius /= radius.mean()
    along = drawn(report.plot_radial_position, each_kind, chrom=bins.names[-1]).lines[0]
    assert_allclose(along.get_xydata(), np.column_stack([bins.centre / 1e6, radius])[bins.slices[-1]])
    if len(bins.names) > 1:
        ax = drawn(report.plot_radial_position, each_kind)
        spread = np.array([np.percentile(radius[own], [10, 50, 90]) for own in bins.slices])
        assert_allclose(np.array(ax.collections[0].get_segments())[:, :, 1], spread[:, ::2])
        assert_allclose(ax.lines[0].get_ydata(), spread[:, 1])


def test_the_distance_map(each_kind):
    ax, counts = drawn(report.plot_distance_map, each_kind), counts_of(each_kind)
    assert_allclose(ax.images[0].get_array(), squareform(pdist(each_kind.structure.xyz)), atol=1e-9)
    if ax.lines:
        left, right = ax.get_xlim()
        dots = (ax.lines[0].get_xydata() - left) / (right - left) * len(counts) - 0.5
        assert_allclose(dots, np.argwhere(counts), atol=1e-6)
    else:
        shown, below = ax.images[1], np.tril_indices(len(counts), -1)
        assert_allclose(np.where(shown.get_array() > shown.norm.vmin, shown.get_array(), 0)[below], counts.T[below])


def test_the_energy_is_that_of_one_resolution(each_kind):
    chart, trace = energy_charts.annealing_chart(each_kind), each_kind.trace
    ax = drawn(report.plot_annealing, each_kind)
    energy = np.fmax.reduce([line.get_ydata() for line in ax.lines])
    (level,) = set(trace["resolution"][np.isin(trace["energy"], energy)])
    own = trace[trace["resolution"] == level]
    assert_allclose(energy, own["energy"])
    was_cooled = bool(own["temperature"].any())
    assert ("temperature" in chart.caption) == (chart.right is not None) == was_cooled
    assert ("cannot be compared" in chart.caption) == (len(own) < len(trace))
    if was_cooled:
        assert_allclose(np.nan_to_num(ax.figure.axes[1].lines[0].get_ydata()), own["temperature"])


def test_energy_by_term():
    rows = [(2e5, 2, 30, 0.3), (2e5, 1, 20, 0.3), (2e5, 0, 21, 1), (1e5, 0, 36, 1)]
    terms = {"pull": [30, 20, 21, 30], "$x$": [0, 0, 0, 6], "later": [np.nan, np.nan, np.nan, 0]}
    ax = drawn(report.plot_energy_terms, with_trace(rows, terms))
    assert legend(ax) == ["pull", r"\$x\$ (always 0)"]
    cooled, relaxed = ([line.get_ydata() for line in ax.lines[first::3]] for first in (0, 2))
    assert_allclose(cooled, [[30, 20, np.nan], [0, 0, np.nan]])
    assert_allclose(relaxed, [[np.nan, np.nan, 21], [np.nan, np.nan, 0]])
    assert "200kb" in ax.get_title()
    assert energy_charts.energy_terms_chart(made_up()).excuse


@pytest.mark.parametrize("plot", [report.plot_annealing, report.plot_energy_terms])
def test_a_guides_energy_is_left_out_and_a_steep_wall_flattens_nothing(plot):
    own = [np.inf, 3e16, 400, -30, -75]
    terms = {"guide": [35, *[np.nan] * 5], "lj": [np.nan, *own]}
    ax = drawn(plot, with_trace([(1e5, 0, energy, 1) for energy in (35, *own)], terms))
    assert_allclose(ax.lines[0].get_ydata(), [np.nan, np.nan, *own[2:]])
    assert legend(ax)[1:] == ["Far above the scale"]
    steps, heights = ax.lines[2].get_data()
    assert steps.tolist() == [1, 2]
    assert 400 <= ax.get_yticks().max() < heights[0] < ax.get_ylim()[1] < 600


def test_large_energies_leave_room_for_the_label():
    ax = Figure((6, 4.7)).add_axes((0.15, 0.13, 0.72, 0.79))  # as `plot` saves it
    report.plot_annealing(with_trace([(1e5, 0, 4e5, 1), (1e5, 0, -2e5, 1)], {}), ax)
    assert ax.get_tightbbox().x0 > 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "result",
    [
        made_up(HOSTILE[2:], models=1),
        made_up(("a", "b"), beads=1),
        made_up(("a",), beads=12, contacts=2000),
        replace(with_points(made_up(), np.zeros((120, 3))), trace=np.array([(1e5, 0, 0, 1)] * 3, TRACE)),
    ],
    ids=["one model", "one-bead chains", "dense", "constant"],
)
def test_every_plot_draws_with_labels(result):
    for plot in PLOTS.values():
        ax = drawn(plot, result, chrom=None)
        assert ax.get_title() and ax.get_xlabel() and ax.get_ylabel()
        ax.figure.savefig(BytesIO(), format="svg")
