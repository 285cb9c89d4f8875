"""One warm question over HTTP beside SmolVLM on the photo; a cold `ask`; the API's memory."""

import http.client
import json
import statistics
import time
from collections.abc import Sequence

import numpy as np

from benchmarks.bench import Bench, command, say
from scenetrace.formats.photos import decode, photos_by_name, read_photo
from scenetrace.records.question import Question

WARM_UP, TIMED = 147, 300
_PHOTOS = 12


class Asker:
    def __init__(self, url: str) -> None:
        self._address = url.removeprefix("http://")

    def milliseconds(self, question: Question) -> float:
        """With a new connection for each question."""
        body = json.dumps({"scene_id": question.scene_id, "question": question.text})
        start, connection = time.perf_counter(), http.client.HTTPConnection(self._address)
        connection.request("POST", "/v1/ask", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = response.read()
        connection.close()
        assert response.status == 200, answer
        return 1000 * (time.perf_counter() - start)


def latencies(bench: Bench, urls: Sequence[str]) -> dict[str, list[list[float]]]:
    """For each kind and server, the times of questions that the warm-up did not have.

    The servers take turns, so that a slow moment of the machine falls on all.
    """
    askers = list(map(Asker, urls))
    for _ in range(4):
        for questions in bench.questions.values():
            for question in questions[:WARM_UP]:
                for asker in askers:
                    asker.milliseconds(question)
    rows = {
        kind: [[a.milliseconds(q) for a in askers] for q in questions[WARM_UP : WARM_UP + TIMED]]
        for kind, questions in bench.questions.items()
    }
    return {kind: np.array(times).T.tolist() for kind, times in rows.items()}


def smolvlm_milliseconds(bench: Bench) -> float:
    """Asked for one word, without image splitting, and in bfloat16 where that is faster."""
    import torch
    from transformers import AutoProcessor

    from scenetrace.models.look.pretrained import load_network
    from scenetrace.models.look.settings import looking

    name, device = looking().captioner, torch.device(bench.device)
    processor = AutoProcessor.from_pretrained(name, do_image_splitting=False)
    model = load_network("AutoModelForImageTextToText", name, device)
    photos, times = photos_by_name([bench.data / "gqa" / "photos" / "dev"]), []
    for question in bench.questions["visual"][: _PHOTOS + 2]:
        image = decode(read_photo(photos[question.scene_id])).image
        text = {"type": "text", "text": f"{question.text} Answer with one word."}
        chat = [{"role": "user", "content": [{"type": "image"}, text]}]
        start = time.perf_counter()
        prompt = processor.apply_chat_template(chat, add_generation_prompt=True)
        inputs = processor(text=prompt, images=[image], return_tensors="pt").to(device, model.dtype)
        with torch.inference_mode():
            model.generate(**inputs, max_new_tokens=8, do_sample=False).cpu()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[2:])


def run(bench: Bench) -> None:
    home = bench.copy_of_usual("latency")
    baseline = smolvlm_milliseconds(bench)
    say(f"SmolVLM: median {baseline:.0f} ms")
    with bench.serving(home) as (url, api):
        for kind, (times,) in latencies(bench, [url]).items():
            median, p99 = np.percentile(times, [50, 99])
            say(
                f"{kind}: median {median:.1f} ms, p99 {p99:.0f} ms, {baseline / median:.1f}x faster"
            )
        say(f"the API's resident memory: {api.memory_info().rss / 2**20:.0f} MiB")
    question = bench.questions["visual"][0]
    ask = "ask", question.scene_id, question.text, "--device", bench.device
    say(
        f"cold ask: median {statistics.median(command(home, *ask).seconds for _ in range(3)):.1f} s"
    )
