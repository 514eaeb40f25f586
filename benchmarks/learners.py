"""Print each text learner's F1 and training CPU time, as the tables of docs/benchmarks.md."""

import argparse
import time
from pathlib import Path
from statistics import fmean

import score
import systems
import text_tasks

from mia.config.errors import UsageError
from mia.extraction.wrappers.evaluation import evaluate

DELIMITER_LEARNERS = ["lr", "hlrt", "oclr", "hoclrt", "nlr", "nhlrt"]
FREE_TEXT_LEARNERS = ["softmealy", "bwi", "whisk", "hmm", "srv", "rapier", "lp2", "crf"]
SEED_COUNT = 3


class TimedSystem(systems.Mia):
    def learn_text(self, examples):
        start_time = time.process_time()
        wrapper = super().learn_text(examples)
        self.seconds = time.process_time() - start_time
        return wrapper


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def benchmark_seminars(corpus, learners):
    print_row("Learner", "Start", "End", "Speaker", "Place", "Mean", "Seconds")
    for learner in learners or [*FREE_TEXT_LEARNERS, "auto"]:
        figures = score.score_seminars(system := TimedSystem(learner), corpus)
        print_row(f"`{learner}`", *(f"{f1:.3f}" for f1 in figures.values()), f"{system.seconds:.0f}")


def compute_record_f1(task, learner, seed, record_count):
    """Return None if `learner` cannot express the examples."""
    try:
        return evaluate(
            text_tasks.learn_task_wrapper(task, learner, seed, record_count), text_tasks.generate_test_examples(task)
        ).records.f1
    except UsageError:
        return None


def benchmark_generated_tasks(learners, record_count):
    print_row("Learner", *text_tasks.TASKS, "Seconds")
    for learner in learners or [*DELIMITER_LEARNERS, "stalker", *FREE_TEXT_LEARNERS, "lines", "auto"]:
        start_time = time.process_time()
        figures = [
            [compute_record_f1(task, learner, seed, record_count) for seed in range(SEED_COUNT)]
            for task in text_tasks.TASKS
        ]
        seconds = (time.process_time() - start_time) / SEED_COUNT / len(figures)
        cells = ("-" if set(scores) == {None} else f"{fmean(f1 or 0 for f1 in scores):.2f}" for scores in figures)
        print_row(f"`{learner}`", *cells, f"{seconds:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["seminars", "generated"])
    parser.add_argument("learners", nargs="*", help="default: all that suit the task")
    parser.add_argument("--records", type=int, help="generated: the maximum number of labelled records")
    parser.add_argument("--corpus", type=Path, help="default: corpus.tar.xz, unpacked once")
    args = parser.parse_args()
    if args.task == "seminars":
        benchmark_seminars(args.corpus or score.unpacked_corpus(), args.learners)
    else:
        benchmark_generated_tasks(args.learners, args.records)


if __name__ == "__main__":
    main()
