"""What NetworkX asks of every back end when it is imported. So this imports nothing of Yoke's."""

from typing import Any


def info() -> dict[str, Any]:
    return {"backend_name": "yoke", "project": "Yoke", "package": "yoke", "functions": {}}
