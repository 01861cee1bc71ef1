"""The serving peers, as well as we can write them: python -m benchmarks.speed.peer_server KIND FOLDER PORT.

FastAPI with one async route, which validates the raw body in pydantic and returns ready bytes; uvloop and
httptools, no access log, one thread, and a frozen collector. Their ranges have one fixed width, and they give no
warnings and check no keys.
"""

import gc
import json
import os
import sys
from datetime import date
from pathlib import Path
from typing import NotRequired

import numpy as np
import uvicorn
from fastapi import FastAPI, Request, Response
from pydantic import FiniteFloat, TypeAdapter
from pydantic_core import to_json
from typing_extensions import TypedDict


def onnx_peer(folder: Path):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", settings)
    described = json.loads((folder / "onnx.json").read_text())
    names, codes = described["numbers"], {label: code for code, label in enumerate(described["zips"])}
    fields = dict.fromkeys(names, FiniteFloat) | {"zip": str}
    row, columns = TypedDict("Row", fields), TypedDict("Columns", {name: list[kind] for name, kind in fields.items()})
    body = TypeAdapter(TypedDict("Body", {"rows": NotRequired[list[row]], "columns": NotRequired[columns]}))

    def answer(raw: bytes) -> dict:
        request = body.validate_json(raw)
        table = request.get("columns") or {name: [row[name] for row in request["rows"]] for name in fields}
        numbers = np.array([table[name] for name in names])
        zips = np.array([codes.get(label, -1) for label in table["zip"]])
        value, low, high = session.run(None, {"numbers": numbers, "zip": zips})[0].tolist()
        if "columns" in request:
            return {"predictions": {"value": value, "low": low, "high": high}}
        return {"predictions": [{"value": v, "low": a, "high": b} for v, a, b in zip(value, low, high, strict=True)]}

    return answer


def lightgbm_peer(folder: Path):
    import lightgbm

    booster = lightgbm.Booster(model_file=folder / "booster.txt")
    names, codes = booster.feature_name(), {label: code for code, label in enumerate(booster.pandas_categorical[0])}
    factor = float(np.exp(float((folder / "half_width.txt").read_text())))
    row = TypedDict("Row", dict.fromkeys(names, FiniteFloat) | {"zipcode": str, "date": date}, total=False)
    body, epoch = TypeAdapter(TypedDict("Body", {"rows": list[row]})), date(1970, 1, 1)

    newest = date(2015, 5, 27)

    def answer(raw: bytes) -> dict:
        rows = body.validate_json(raw)["rows"]
        for row in rows:
            row["zipcode"], row["date"] = codes.get(row["zipcode"], -1), (row.get("date", newest) - epoch).days
        matrix = np.array([[row.get(name, np.nan) for name in names] for row in rows])
        values = np.exp(booster.predict(matrix, num_threads=1)).tolist()
        return {"predictions": [{"value": value, "low": value / factor, "high": value * factor} for value in values]}

    return answer


if __name__ == "__main__":
    kind, folder, port = sys.argv[1:]
    answer = {"onnx": onnx_peer, "lightgbm": lightgbm_peer}[kind](Path(folder))
    app = FastAPI()

    @app.post("/predict")
    async def predict(request: Request) -> Response:
        return Response(to_json(answer(await request.body())), media_type="application/json")

    gc.freeze()
    uvicorn.run(app, port=int(port), access_log=False, log_level="warning", proxy_headers=False, server_header=False)
