"""Lights the flood's corridor: lamps down its middle, a red one at the far end, and the moon over one wall."""

import json
import math
from pathlib import Path

from models import Json, Triple

LIGHTS = "KHR_lights_punctual"
WARM = (1, 0.72, 0.42)


def facing(x: float, y: float, z: float) -> list[float]:
    """The shortest turn from -Z to a direction."""
    turn = (y, -x, 0, math.hypot(x, y, z) - z)
    return [round(part / math.hypot(*turn), 7) for part in turn]


def document() -> Json:
    lamp: Json = {"type": "spot", "color": WARM, "spot": {"innerConeAngle": 0.5, "outerConeAngle": 1.2}}
    down: Triple = (0, -1, 0)
    placed: list[tuple[str, Triple, Triple, Json]] = [
        ("lamp_a", (0, 2.9, -2.5), down, lamp | {"intensity": 110}),
        ("lamp_b", (0, 2.9, -7.5), down, lamp | {"intensity": 130}),
        ("lamp_c", (0, 2.9, -13), down, lamp | {"intensity": 70}),
        ("alarm", (0.6, 2.8, -18), down, {"type": "point", "color": (1, 0.12, 0.06), "intensity": 45, "range": 7}),
        ("moon", (0, 6, -10), (0.55, -1, -0.2), {"type": "directional", "color": (0.4, 0.6, 1), "intensity": 9}),
    ]
    nodes = [
        {"name": name, "translation": at, "rotation": facing(*toward), "extensions": {LIGHTS: {"light": index}}}
        for index, (name, at, toward, _) in enumerate(placed)
    ]
    return {
        "asset": {"version": "2.0"},
        "extensionsUsed": [LIGHTS],
        "extensions": {LIGHTS: {"lights": [light for *_, light in placed]}},
        "scene": 0,
        "scenes": [{"nodes": list(range(len(nodes)))}],
        "nodes": nodes,
    }


if __name__ == "__main__":
    (Path(__file__).parent / "flood/lights.gltf").write_text(json.dumps(document(), separators=(",", ":")) + "\n")
