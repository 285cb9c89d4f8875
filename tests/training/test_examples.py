import random

import pytest
import torch

from scenetrace.models.lrta.config import Sizes, Vocabulary
from scenetrace.models.lrta.model import Lrta
from scenetrace.records.fact import Fact
from scenetrace.records.knowledge import Knowledge
from scenetrace.records.program import Instruction, Operation
from scenetrace.records.question import Question
from scenetrace.records.scene import Relation, Scene, SceneObject
from scenetrace.training.lrta.augment import with_new_name
from scenetrace.training.lrta.batches import collate
from scenetrace.training.lrta.examples import prepare
from scenetrace.training.lrta.objective import Objective

SCENE = Scene(
    "s", (SceneObject("1", "mug", ("red",)), SceneObject("2", "desk")), (Relation("1", "on", "2"),)
)
PROGRAM = (
    Instruction(Operation.SELECT, "desk"),
    Instruction(Operation.RELATE_SUBJECT, "mug", value="on"),
    Instruction(Operation.QUERY, kind="color"),
)
VOCABULARY = Vocabulary(arguments=("", "color"), answers=("unknown", "yes"), words=("",))


def example(answer="red"):
    question = Question("q", "s", "What colour is the mug on the desk?", answer, program=PROGRAM)
    return prepare(question, SCENE, Knowledge([Fact("red", "IS_A", "color", trusted=True)]))


def test_each_step_is_labelled_by_the_executor():
    labelled = example()
    batch = collate([labelled], VOCABULARY)
    names = [node.name for node in labelled.layout.nodes]
    assert [names[row] for row in batch.traversal.nodes[0].argmax(0)] == ["desk", "mug", "red"]
    assert batch.traversal.edges.nonzero().tolist() == [[1, 1]]  # "on", backwards, at step 1
    assert names[batch.answers[0].nonzero().item() - 4] == "red"
    assert batch.sentences[0].any(-1).tolist() == [True] * 5  # the mug is red, and the end


def test_steps_are_not_labelled_when_the_executor_misses_the_answer():
    batch = collate([example("blue")], VOCABULARY)
    assert not batch.has_graph.any() and not batch.answers.any()
    assert batch.programs.arguments.any(-1).all()


def test_a_new_name_goes_into_question_and_program():
    renamed = with_new_name(example(), ["crate"], random.Random(0))
    names = [step.name for step in renamed.program[:2]]
    assert names != ["desk", "mug"] and renamed.execution is None
    assert " ".join(renamed.words) == f"what colour is the {names[1]} on the {names[0]}"


@pytest.mark.parametrize("loss", ["think", "answer", "sentence"])
def test_later_losses_reach_the_question_encoder(loss):
    torch.manual_seed(0)
    model = Lrta(Sizes(encoder_layers=1), VOCABULARY)
    Objective(model, bf16=False)(collate([example()] * 8, VOCABULARY), 1.0)[loss].backward()
    assert model.read.encoder.layers[0].linear1.weight.grad.abs().sum() > 0
