import numpy as np
import onnxruntime
import pytest

import neurosim as ns
from tests.explain.calculator import assert_arithmetic_holds
from tests.helpers import assert_close, birds, named, write_table


def test_a_saved_network_takes_and_gives_the_tables_own_values(engine):
    fit = ns.fit(write_table(birds()), "kind", seed=0, epochs=100)
    fit.net.save("net.json")
    net = ns.load("net.json")
    assert [n.name for n in net.inputs] == ["wing size", "mass", "île = north", "île = south é"]
    assert [n.name for n in net.outputs] == ["jay", "owl", "wren"]
    assert net.predict([[10, 3000, "north"], [20, 2500, "south é"]], engine).tolist() == [
        ["wren"],
        ["owl"],
    ]
    assert net.predict({"île": "North", "mass": 3000, "wing size": 15}, engine) == ["jay"]
    assert fit.scores == {"kind": 1}
    assert "Left out id: it looks like an identifier" in str(fit)


def test_scaling_is_fitted_on_the_training_rows_only():
    rows = birds()
    fit = ns.fit(write_table(rows), "kind", seed=0, epochs=1)
    mass = np.delete([float(row[2]) for row in rows[1:]], fit.held_out)
    assert len(mass) == 48
    assert_close(
        [fit.net["mass"].coding.center, fit.net["mass"].coding.spread], [mass.mean(), mass.std()]
    )


def test_a_numeric_target_is_answered_explained_and_drawn_in_its_own_units():
    fit = ns.fit(write_table(birds()), "wing size", ignore="mass", seed=0, epochs=200)
    answer = fit.net.predict(["north", "owl"])[0]
    assert answer == pytest.approx(20, abs=1)
    assert fit.scores["wing size"] < 1.5
    assert fit.net.forward(["north", "owl"]) == pytest.approx([answer])
    assert f"{fit.net['wing size'].coding.center:.2f}" in fit.net.draw().svg
    text = fit.net.step(["north", "owl"], [21], ns.Backprop(0.1)).explain().text
    assert f"= {answer:.4f}" in text
    assert_arithmetic_holds(text)


@pytest.mark.parametrize("seed", range(5))
def test_xor_is_learnt_whole(seed):
    fit = ns.fit(write_table([list(row) for row in ("000", "011", "101", "110")]), 3, seed=seed)
    assert (fit.held_out, fit.scores) == ([], {"column 3": 1})


def test_a_constant_column_gives_finite_results():
    net = ns.fit(write_table([["5", "0"], ["5", "1"]]), 2, task="numbers", seed=0, epochs=5).net
    assert np.isfinite(net.predict([[5], [6]])).all()


def test_whole_number_targets_are_classes_unless_overridden():
    path = write_table([["x", "y"], *([str(n / 7), str(n % 3)] for n in range(30))])
    assert "taken as classes" in str(classes := ns.fit(path, "y", epochs=1))
    assert [n.coding.label for n in classes.net.outputs] == [0, 1, 2]
    assert len(ns.fit(path, "y", task="numbers", epochs=1).net.outputs) == 1


def test_several_targets_and_the_perceptron():
    rows = [
        ["a", "b", "and", "or"],
        *([str(v) for v in (a, b, a & b, a | b)] for a in (0, 1) for b in (0, 1)),
    ]
    fit = ns.fit(write_table(rows), ["and", 4], rule=ns.Perceptron(), seed=0)
    assert fit.history.converged
    assert fit.net.predict([1, 0]).tolist() == [0, 1]


def test_every_row_with_a_target_is_used_and_every_row_is_answered():
    rows = birds()
    rows[2][1], rows[3][3], rows[4][4] = "NA", "", "?"
    fit = ns.fit(write_table(rows), "kind", seed=0, epochs=100)
    assert "Left out 1 row with no target" in str(fit)
    assert f"on {59 - len(fit.held_out)} rows" in str(fit)
    assert ns.predict_table(fit.net, "birds.csv")["kind"][:4] == ["wren", "jay", "owl", "wren"]


def test_how_a_gap_is_filled_is_saved_explained_and_exported():
    rows = birds()
    ns.fit(write_table(rows), "kind", hidden=2, epochs=5, seed=0).net.save("net.json")
    net = ns.load("net.json")
    mean, share = net["mass"].coding.center, net["île = north"].coding.fill
    assert 0.4 < share < 0.6
    filled = net.predict([10, mean, "north"], decode=False)
    for gap in (None, np.nan, ""):
        assert_close(net.predict([10, gap, "north"], decode=False), filled)
    text = net.explain([10, None, ""]).text
    assert text.count("a gap, filled in") == 3
    assert "gap" not in net.explain([10, mean, "north"]).text
    assert_arithmetic_holds(text)

    net.export_onnx("net.onnx")
    feeds = {"inputs": np.array([[10, np.nan]]), "input île": np.array([[""]], dtype=object)}
    (exported,) = onnxruntime.InferenceSession("net.onnx").run(["outputs"], feeds)
    assert_close(exported[0], net.predict([10, None, None], decode=False))
    with pytest.raises(ValueError, match="inf for mass"):
        net.predict([10, np.inf, "north"])


def test_a_network_with_no_fill_leaves_a_row_with_a_gap_unanswered():
    answers = ns.predict_table(named("a", "b"), write_table([["a", "b"], ["1", ""], ["1", "2"]]))
    assert [answer is None for answer in answers["Y1"]] == [True, False]


def test_a_category_that_only_one_row_has_is_learnt_from():
    rows = birds()
    rows[5][3] = "west"
    for seed in range(10):
        assert 4 not in ns.fit(write_table(rows), "kind", hidden=0, epochs=1, seed=seed).held_out


def test_a_column_with_only_one_number_is_scaled_by_it():
    rows = birds()
    for row in rows[2:]:
        row[2] = ""
    for seed in range(10):
        net = ns.fit(write_table(rows), "kind", hidden=0, epochs=1, seed=seed).net
        assert net["mass"].coding.center == float(rows[1][2])


def test_what_marks_a_gap_in_new_rows_goes_by_the_networks_own_columns():
    rows = [["region", "size", "y"], *[["NA", "1.5", "1.5"], ["EU", "2.5", "0.5"]] * 3]
    net = ns.fit(ns.read_table(write_table(rows), missing=""), "y", epochs=1).net
    expected = {"y": net.predict(["NA", None]).tolist()}
    for gap in ("-", "NA"):
        assert ns.predict_table(net, write_table([["region", "size"], ["NA", gap]])) == expected


def test_a_score_stands_beside_always_guessing():
    rows = [[f"{n % 7}.5", "yes" if n % 20 == 0 else "no"] for n in range(100)]
    fit = ns.fit(write_table([["x", "ALARM"], *rows]), "alarm", seed=0)
    assert fit.baselines == {"ALARM": 0.95}
    assert "always guessing no gives 95.0%" in str(fit)
    assert "too few rows to trust" in str(fit)


def test_an_empty_target_is_called_empty():
    with pytest.raises(ValueError, match="'y' is empty"):
        ns.fit(write_table([["a", "y", "b"], ["1", "", "2"], ["3", "", "4"]]), "y")


def test_with_the_perceptron_the_largest_net_input_wins():
    fit = ns.fit(write_table(birds()), "kind", rule=ns.Perceptron(), epochs=2, seed=0)
    rows = [[size, 3000, "north"] for size in range(-50, 80)]
    assert (fit.net.predict(rows, decode=False).sum(axis=1) == 1).all()


def test_columns_are_matched_by_name_or_without_a_header_by_place():
    rows = birds()
    net = ns.fit(write_table(rows), "kind", seed=0, epochs=20).net
    expected = ns.predict_table(net, "birds.csv")
    assert ns.predict_table(net, write_table([row[::-1] for row in rows])) == expected
    assert ns.predict_table(net, write_table([row[1:4] for row in rows[1:]])) == expected
    with pytest.raises(ValueError, match="lacks mass"):
        ns.predict_table(net, write_table([row[:2] + row[3:] for row in rows]))


def test_a_stray_word_or_an_unseen_category_names_its_line_and_column():
    rows = birds()
    net = ns.fit(write_table(rows), "kind", epochs=1).net
    rows[7][3] = "west"
    with pytest.raises(ValueError, match="line 8, column 'île': 'west' was never seen"):
        ns.predict_table(net, write_table(rows))
    with pytest.raises(ValueError, match="'west' for île"):
        net.predict([1, 2, "west"])
    rows[9][2] = "heavy"
    with pytest.raises(ValueError, match="line 10, column 'mass': 'heavy' is not a number"):
        ns.fit(write_table(rows), "kind")


def test_a_dataframe_is_the_same_as_its_file():
    frame = pytest.importorskip("pandas").read_csv(write_table(birds()))
    net, other = (ns.fit(data, "kind", seed=0, epochs=5).net for data in (frame, "birds.csv"))
    assert_close(net.predict(frame.iloc[:, ::-1], decode=False), other.predict(frame, decode=False))
    assert net.predict(frame.iloc[0]) == net.predict(frame)[0]
    assert (
        net.train(frame, frame["kind"], ns.Adam(), 1).errors
        == other.train(frame, frame, ns.Adam(), 1).errors
    )


def test_a_plain_network_takes_a_dataframe_by_name_or_by_place():
    frame = pytest.importorskip("pandas").DataFrame({"X2": [1.0, 2], "X1": [3, 4]})
    net = ns.Network.layered(2, 1, seed=0)
    assert_close(net.predict(frame), net.predict([[3, 1], [4, 2]]))
    assert_close(net.predict(frame.set_axis(["a", "b"], axis=1)), net.predict([[1, 3], [2, 4]]))


def test_a_dataframes_own_column_label_wins_over_a_position():
    frame = pytest.importorskip("pandas").DataFrame(np.random.default_rng(0).random((9, 3)))
    assert list(ns.fit(frame, 2, epochs=1).scores) == ["2"]


def test_differently_named_columns_are_not_taken_by_position():
    frame = pytest.importorskip("pandas").DataFrame({"B": [1.0], "A": [2.0]})
    with pytest.raises(ValueError, match="lack a, b"):
        named("a", "b").predict(frame)


def test_labels_that_look_missing_or_numeric_can_be_kept_as_typed():
    rows = [["NA", "1.1", "02134", "+"], ["EU", "1.10", "10001", "-"]] * 3
    path = write_table([["region", "version", "zip", "sign"], *rows])
    assert "(marked NA): 3 in region" in str(ns.fit(path, "sign", epochs=1))
    table = ns.read_table(path, missing="")
    net = ns.fit(table, "sign", categorical=["version", "zip"], seed=0, epochs=50).net
    assert [n.coding.label for n in net.inputs] == ["EU", "NA", "1.1", "1.10", "02134", "10001"]
    assert ns.predict_table(net, path) == {"sign": ["+", "-"] * 3}


def test_money_is_numbers_dates_are_left_out_and_mixed_percentages_are_refused():
    rows = [["$500", "1.3.2024", "5%"], ["(200)", "2.3.2024", "0"], ["-$30", "3.3.2024", "7%"]]
    table = ns.read_table(write_table([["money", "day", "share"], *rows]))
    assert table.numbers("money").tolist() == [500, -200, -30]
    assert "Left out day: it holds dates" in str(ns.fit(table, "money", epochs=1))
    rows[1][2] = "0.5"
    with pytest.raises(ValueError, match="line 3, column 'share': '0.5' has no % sign"):
        ns.fit(write_table([["money", "day", "share"], *rows]), "money")
