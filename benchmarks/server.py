"""The HTTP interface against the Python call, and under 32 clients at once."""

import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

import limner
from limner.data.parallel import read_pairs

CLIENTS, SECONDS = 32, 60


def measure(data: Path, out: Path) -> dict:
    photos = [path.read_bytes() for path in sorted((data / "photos").glob("*.jpg"))[:8]]
    texts = [source for source, _ in read_pairs(data / "multi30k/data/task1/raw/val", "en", "de")]
    poet, describer, translator = limner.Poet(), limner.Describer(), limner.Translator("de")
    command = [sys.executable, "-m", "limner", "serve", "--port", "0"]
    server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    try:
        client = httpx.Client(base_url=server.stderr.readline().split()[-1], timeout=300, trust_env=False)

        def translate(q: str | list[str]) -> httpx.Response:
            return client.post("/translate", json={"q": q, "source": "en", "target": "de"})

        # For each: how many inputs, the Python call, the request, and the text in its answer.
        tasks = {
            "poem": (
                8,
                lambda n: poet.write(photos[n], seed=n).text,
                lambda n: client.post("/poem", files={"image": photos[n]}, data={"seed": n}),
                lambda answer: answer["text"],
            ),
            "describe": (
                8,
                lambda n: describer.describe(photos[n]).text,
                lambda n: client.post("/describe", files={"image": photos[n]}),
                lambda answer: answer[0]["text"],
            ),
            "translate, one sentence": (
                100,
                lambda n: translator.translate(texts[n]).text,
                lambda n: translate(texts[n]),
                lambda answer: answer["translatedText"],
            ),
            "translate, 100 sentences": (
                4,
                lambda n: [each.text for each in translator.translate(texts[100 * n : 100 * n + 100])],
                lambda n: translate(texts[100 * n : 100 * n + 100]),
                lambda answer: answer["translatedText"],
            ),
        }
        scores, expected = {}, {}
        for name, (count, call, request, text_of) in tasks.items():
            call(0), request(0)
            python = http = 0.0
            for number in range(count):
                started = time.perf_counter()
                expected[name, number] = call(number)
                between = time.perf_counter()
                assert text_of(request(number).json()) == expected[name, number]
                python, http = python + between - started, http + time.perf_counter() - between
            scores[name] = {
                "python": round(python / count, 4),
                "http": round(http / count, 4),
                "slower_by_percent": round(100 * (http / python - 1), 1),
            }

        def hammer(seat: int) -> Counter:
            outcomes, turn, names = Counter(), seat, list(tasks)
            while time.monotonic() < deadline:
                turn += 1
                count, _, request, text_of = tasks[name := names[turn % len(names)]]
                answer = request(number := (seat + turn // len(names)) % count)
                if answer.status_code == 503:
                    outcomes["503"] += 1
                    time.sleep(0.5)
                else:
                    is_right = answer.is_success and text_of(answer.json()) == expected[name, number]
                    outcomes["right" if is_right else "wrong"] += 1
            return outcomes

        deadline = time.monotonic() + SECONDS
        with ThreadPoolExecutor(CLIENTS) as pool:
            total = sum(pool.map(hammer, range(CLIENTS)), Counter())
        return scores | {"32 clients for a minute": {name: total[name] for name in ("right", "503", "wrong")}}
    finally:
        server.terminate()
