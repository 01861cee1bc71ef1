"""The report's stylesheet, and the Content-Security-Policy that allows it and pictures, and nothing else."""

import hashlib
from base64 import b64encode
from pathlib import Path

STYLE = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
STYLE_SOURCE = f"'sha256-{b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()}'"
POLICY = f"default-src 'none'; style-src {STYLE_SOURCE}; img-src data:; base-uri 'none'; form-action 'none'"
