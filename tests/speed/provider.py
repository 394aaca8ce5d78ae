"""A chat endpoint on loopback at which each model has a capacity, and replies take as unevenly long as real ones.

Models named v* verify, c* criticise, and the others solve. GET /stats gives the counts, and each call's delay.
"""

import argparse
import asyncio
import random
import re
from collections import Counter, defaultdict

from aiohttp import web

SIGMA, LONGEST = 0.8, 6  # of the log-normal delays; the longest is in medians
SOLVER = (4.0, "Expand $(x+1)^2$, then collect the terms. " * 190 + r"\boxed{A}")  # the median delay, and the reply
JUDGES = {"v": (1.0, r"It holds. \boxed{1}"), "c": (2.0, r"One slip. \boxed{1} \boxed{0} \boxed{0} \boxed{1}")}


class Provider:
    def __init__(self, flags):
        self.flags, self.chance = flags, random.Random(flags.seed)
        self.slots = defaultdict(lambda: asyncio.Semaphore(flags.capacity))
        self.present, self.stats = Counter(), Counter()
        self.delays = defaultdict(dict)  # by the solver and the question, then by the model that was called

    async def answer(self, request):
        if request.method == "GET":
            is_stats = request.path.endswith("/stats")
            return web.json_response({"counts": self.stats, "delays": self.delays}, status=200 if is_stats else 404)
        body = await request.json()
        model = body["model"]
        is_full = self.flags.beyond == "429" and self.present[model] >= self.flags.capacity
        if is_full or self.chance.random() < self.flags.random_429s:
            self.stats["429s"] += 1
            return web.json_response({"error": {"message": "Rate limit reached"}}, status=429)
        median, text = JUDGES.get(model[0], SOLVER)
        asked = str(body["messages"])
        solver, question = re.search(r"(m\d) thinks", asked), re.search(r"Question (\d+)", asked)
        sample = f"{solver[1] if solver else model} {question[1]}"
        draw = random.Random(f"{self.flags.seed} {model} {sample}").lognormvariate(0, SIGMA)
        delay = self.delays[sample][model] = median * min(LONGEST, draw)
        self.present[model] += 1
        self.stats["most calls of one model"] = max(self.stats["most calls of one model"], self.present[model])
        async with self.slots[model]:
            await asyncio.sleep(delay)
        self.present[model] -= 1
        self.stats["answers"] += 1
        text = text if model[0] in JUDGES else f"{model} thinks. {text}"
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 100, "completion_tokens": len(text) // 4, "total_tokens": 100 + len(text) // 4}
        return web.json_response({"id": "0", "model": model, "choices": [choice], "usage": usage})


async def serve(flags):
    handler = web.Server(Provider(flags).answer)
    server = await asyncio.get_running_loop().create_server(handler, "127.0.0.1", 0, backlog=2048)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--capacity", type=int, default=100)
    parser.add_argument("--beyond", choices=["429", "queue"], default="429", help="what a call past it meets")
    parser.add_argument("--random-429s", type=float, default=0.0, help="their share of all calls")
    parser.add_argument("--seed", type=int, default=1)
    asyncio.run(serve(parser.parse_args()))
