import pytest
import spacy

from scenetrace.errors import ModelError
from scenetrace.evaluation.masking import attribute_masker, relation_masker
from scenetrace.evaluation.scores import auroc, calibration_error, grounded_steps, same_sentence
from scenetrace.records.program import Instruction, Operation
from scenetrace.records.question import Question
from scenetrace.records.trace import Attention, Node, Step, Trace


def test_auroc_counts_ties_half():
    assert auroc([(0.9, True), (0.5, True), (0.5, False), (0.1, False)]) == 0.875
    assert auroc([(0.9, True)]) is None


def test_calibration_error():
    assert calibration_error([(1.0, True), (0.9, False), (0.2, False), (0.2, False)]) == 0.325


def test_sentences_match_without_case_and_punctuation():
    assert same_sentence("Yes, it's red.", "yes it's RED")
    assert not same_sentence("It is a dog.", "It is the dog.")


def test_grounding_counts_wrong_and_missing_steps():
    program = (Instruction(Operation.SELECT, "dog"),) * 4
    question = Question(
        "q", "s", "", program=program, step_objects=(("1", "2"), (), ("1",), ("1",))
    )
    steps = tuple(Step(i, "", "", (Attention(Node("object", "s@1/2", "dog")),)) for i in range(3))
    trace = Trace("s", 1, "", "", "", 1.0, "exact", "", steps, "exact")
    assert grounded_steps(question, trace) == [True, False, False]


def test_attributes_are_masked_whole():
    assert (
        attribute_masker()("Is the Light Blue credit card large?") == "Is the xxx credit card xxx?"
    )


def test_verbs_and_prepositions_are_masked(tmp_path):
    pipeline = spacy.blank("en")
    ruler = pipeline.add_pipe("attribute_ruler")
    for word, tag in (("sitting", "VERB"), ("on", "ADP"), ("is", "AUX")):
        ruler.add([[{"LOWER": word}]], {"POS": tag})
    pipeline.to_disk(tmp_path)
    assert relation_masker(str(tmp_path))("Who is sitting on it?") == "Who is xxx xxx it?"
    with pytest.raises(ModelError, match="spacy download"):
        relation_masker("absent_pipeline")
