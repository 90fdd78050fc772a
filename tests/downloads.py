"""Making up what a teacher downloads."""

import io
import json
import zipfile


def moving(action):
    return f"def act(obs):\n    return {action}\n"


def zipped(files):
    with zipfile.ZipFile(raw := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return raw.getvalue()


def notebook(*cells):
    """A cell is its code, or a pair of that and a tag."""
    pairs = [(cell, "") if isinstance(cell, str) else cell for cell in cells]
    code = [
        {"cell_type": "code", "source": text.splitlines(True), "metadata": {"tags": [tag]}}
        for text, tag in pairs
    ]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "A heading"}, *code]})


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
