import pytest
import score as scorer
import systems

MIN_F1_BY_LEARNER = {"crf": 0.89, "hmm": 0.81, "rapier": 0.79, "bwi": 0.79, "lp2": 0.77, "srv": 0.75, "whisk": 0.70}


class SubsampledSystem(systems.Mia):
    def learn_text(self, examples):
        return super().learn_text(examples[::4])


@pytest.mark.parametrize("learner", MIN_F1_BY_LEARNER)
def test_seminar_f1_with_quarter_of_examples(corpus, learner):
    assert scorer.score_seminars(SubsampledSystem(learner), corpus)["mean_f1"] >= MIN_F1_BY_LEARNER[learner]
