import os
import socket
import subprocess
import sys

import pytest
import torch
from support import contents
from training.runs import (
    DEVICES,
    SMALL_SETTINGS,
    evaluate,
    load,
    metrics,
    train,
    train_line,
    weights,
)

from fractaldb_gen import UsageError
from fractaldb_gen.core.progress import Progress
from fractaldb_gen.training import train as library
from fractaldb_gen.training.evaluate import evaluate as evaluate_rows

# The command, which also tells at each validation's end how far the second process has gone.
WATCHED = """
import os, pathlib
from fractaldb_gen.cli import main
from fractaldb_gen.training import evaluate
from fractaldb_gen.training.learner import Learner

marks = pathlib.Path(os.environ["MARKS"])
step, score = Learner.step, evaluate.score

def marked_step(*arguments):
    if os.environ["RANK"] == "1":
        marks.write_text(f"{marks.read_text()}.")
    return step(*arguments)

def watched_score(*arguments, **options):
    scores = score(*arguments, **options)
    print(f"The other node began {len(marks.read_text())} steps.")
    return scores

Learner.step, evaluate.score = marked_step, watched_score
main()
"""


def validations(folder):
    return {row["step"]: row["mAP@0.25"] for row in metrics(folder) if "mAP@0.25" in row}


@pytest.mark.parametrize("device", DEVICES)
def test_it_overfits_a_few_scenes(four_scenes, overfit, device):
    """Training and scoring on the same scenes tests labels, loss and decoding together."""
    scores = evaluate(overfit(device), four_scenes / "sun", "--device", device)
    assert scores["mAP@0.25"] > 0.9
    assert scores["mAP@0.5"] > 0.7
    assert metrics(overfit(device))[-1]["mAP@0.25"] == scores["mAP@0.25"]


def test_the_best_checkpoint_is_the_first_with_the_highest_score(four_scenes, overfit):
    scores = validations(overfit())
    assert list(scores) == [100, 200]
    assert load(overfit(), "best.tar")["step"] == max(scores, key=scores.get)
    assert evaluate(overfit() / "best.tar", four_scenes / "sun")["mAP@0.25"] == max(scores.values())


def test_validation_can_be_off_and_never_changes_the_weights(stores, trained, tmp_path):
    train(stores / "hdf5", tmp_path, "--steps 24 --validations 0 --workers 1")
    assert set(contents(tmp_path)) == {"checkpoint.tar", "metrics.jsonl"}
    assert not validations(tmp_path)
    torch.testing.assert_close(weights(tmp_path), weights(trained), rtol=0, atol=0)


def test_a_brief_run_ends_with_a_brief_score(stores, tmp_path):
    assert "Scoring 2 of 5" in train(stores / "hdf5", tmp_path, "--steps 1")
    assert metrics(tmp_path)[-1]["scenes"] == 2
    assert "Resuming at step 1 of 3" in train(stores / "hdf5", tmp_path, "--steps 3")
    assert metrics(tmp_path)[-1]["scenes"] == 5
    assert load(tmp_path, "best.tar")["step"] == 3, "a score on other scenes is none to beat"


def test_a_program_trains_and_scores_on_chosen_rows(four_scenes, tmp_path):
    class Threads(Progress):
        def bar(self, label, total):
            counts.add(torch.get_num_threads())
            return super().bar(label, total)

    counts, threads_before = set(), torch.get_num_threads()
    data = four_scenes / "sun"
    machine = {"device": "cpu", "threads": 3, "progress": Threads()}
    options = {"preset": "cpu", "settings": SMALL_SETTINGS | {"epochs": 2}, **machine}

    scores = library.train(data, tmp_path, rows=[0, 3], validation_rows=[1], **options)
    assert scores == evaluate_rows(tmp_path, data, split="train", rows=[1], **machine)
    assert (scores["scenes"], load(tmp_path)["step"]) == (1, 2)
    assert (counts, torch.get_num_threads()) == ({3}, threads_before)
    with pytest.raises(UsageError, match="other data"):
        library.train(data, tmp_path, rows=[0, 2], **options)
    with pytest.raises(UsageError, match="from 0 to 3"):
        library.train(data, tmp_path / "new", rows=[4], **options)


def test_a_run_that_diverges_says_so_and_leaves_nothing(stores, tmp_path, trained):
    broken = load(trained)
    broken["model_state_dict"]["vgen.conv1.weight"][0] = torch.nan
    torch.save(broken, tmp_path / "nan.tar")
    options = f"--steps 2 --init {tmp_path}/nan.tar"
    assert "not finite" in train(stores / "hdf5", tmp_path / "run", options, status=1)
    assert not (tmp_path / "run").exists()


def test_nodes_that_share_no_folder_train_and_resume_one_model(stores, tmp_path):
    def on_two_nodes(options):
        with socket.create_server(("127.0.0.1", 0)) as free:
            group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
        group |= {"WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo", "MARKS": str(tmp_path / "marks")}
        (tmp_path / "marks").touch()
        nodes = []
        for rank in "01":
            line = train_line(stores / "recipe", tmp_path / rank, f"--endless {options}")
            nodes.append(
                subprocess.Popen(
                    [sys.executable, "-c", WATCHED, *line],
                    env=os.environ | group | {"RANK": rank},
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                )
            )
        outputs = [node.communicate(timeout=200)[0] for node in nodes]
        assert [node.returncode for node in nodes] == [0, 0], outputs
        return "".join(outputs)

    train(stores / "recipe", tmp_path / "0", "--endless --epochs 1")
    output = on_two_nodes("--epochs 2 --validations 3")
    assert output.count("Resuming at step 6 of 12") == output.count("recall@0.25") == 1
    assert (load(tmp_path / "0")["step"], load(tmp_path / "0")["epoch"]) == (12, 2)
    assert not (tmp_path / "1").exists()
    assert "began 2 steps" in output, "a step begun during the validation at 8 could time out"
