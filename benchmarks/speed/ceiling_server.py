"""The most that stock uvicorn allows: python -m benchmarks.speed.ceiling_server PORT.

Plain ASGI that decodes the body and encodes a ready-made reply of the right shape. It checks and predicts nothing.
"""

import gc
import sys

import numpy as np
import orjson
import uvicorn

NAMES, NUMBERS = ("value", "low", "high"), np.random.default_rng(0).uniform(1e5, 1e6, (3, 1000))
AS_COLUMNS = dict(zip(NAMES, NUMBERS, strict=True))
AS_ROWS = [dict(zip(NAMES, row, strict=True)) for row in NUMBERS.T.tolist()]


async def app(scope, receive, send) -> None:
    chunks = [await receive()]
    while chunks[-1].get("more_body"):
        chunks.append(await receive())
    if chunks[-1]["type"] == "http.disconnect":
        return
    request = orjson.loads(b"".join(chunk["body"] for chunk in chunks))
    predictions = AS_ROWS[: len(request["rows"])] if "rows" in request else AS_COLUMNS
    body = orjson.dumps({"predictions": predictions}, option=orjson.OPT_SERIALIZE_NUMPY)
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"%d" % len(body))]})
    await send({"type": "http.response.body", "body": body})


if __name__ == "__main__":
    gc.freeze()
    uvicorn.run(app, port=int(sys.argv[1]), log_level="warning", proxy_headers=False, lifespan="off")
