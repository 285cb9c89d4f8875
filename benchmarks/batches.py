"""`ask --batch` beside the same questions one at a time, in one warm process, traces committed."""

import scenetrace
from benchmarks.bench import Bench, say, timed


def run(bench: Bench) -> None:
    with scenetrace.open(home=bench.copy_of_usual("batches")) as db:
        for kind, questions in bench.questions.items():

            def singly(questions=questions) -> None:
                for question in questions:
                    db.ask(question.scene_id, question.text, device=bench.device)

            def together(questions=questions) -> None:
                list(db.ask_batch(questions, device=bench.device))

            for warm_up in (together, singly, together, together):
                warm_up()
            one, batch = (len(questions) / timed(work) for work in (singly, together))
            say(f"{kind}: {batch:.0f} a second against {one:.0f}, {batch / one:.1f}x")
