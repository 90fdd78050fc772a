"""Writes the reference in docs/api.md from the docstrings: ``python tests/reference.py``.

It reads the source, so it needs no build and no extras.
"""

import ast
import functools
import re
import textwrap
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
PAGE = CHECKOUT / "docs" / "api.md"
MARKER = "<!-- tests/reference.py writes the rest of this page from the docstrings. -->\n"

# The public members of each class. Our own games use no others of the engine's.
MEMBERS = {
    "Actor": "time interval update spend description",
    "Area": "left top right bottom",
    "Buff": "name duration aura bearer turns_left start end on_start on_turn on_end",
    "Creature": """base_health base_attack base_defence health max_health attack_power defence buffs
        step can_step is_foe attack damage_to heal suffer die""",
    "Dice": "below between chance choice shuffle",
    "DistanceMap": "count steps direction points count_within nearest",
    "Door": "colour open on_locked",
    "Dungeon": """game player enemies creatures loose tiles events dice grid width height depth won
        over turn_ms enemy_turn_ms find actors get_tile creature_at loose_at nearest_enemy distances
        nearest_exit first_in_sight
        is_free is_vacant is_solid is_floor is_hazardous is_visible is_known in_sight has_mark
        witnessed to_text known_text place move shift remove emit set_mark play_turn visit finish
        schedule set_enemy_pace look reveal_map""",
    "DungeonElement": """name sign sprite pixel_icon lies_flat hazardous frequency covers_subclasses
        dungeon position x y cell in_play gap_to line_to line_end on_enter on_bump label glows
        pace_ms stride_ms""",
    "Enemy": "speed alert asleep step_toward direction_to",
    "Event": "describe log_line",
    "Game": """title aim pieces marks actions keywords rewards score_names measure lower_is_better
        text_signs level_format check_text_level
        controls baselines level_replaces scatter_uses single_exit checks_split solvable
        measures_regret long_game symmetries item_slots action_parts training harmless_to_hide
        shared_names
        key_scheme scheme_targets rules dungeon scores seed steps over won draw scatter map_size
        begin play report report_text explain_actions on_stairs add_info max_steps action_names
        action_masks tick_ms
        enemy_turn_ms largest_map path_length why_impossible can_be_won status tally specimen
        play_turn earn weight earn_for_events win lose next_level""",
    "Grid": "size cell_at cell point neighbour locate",
    "Hooks": "on_start intrinsic_reward next_levels on_validation",
    "Item": "apply",
    "Key": "colour",
    "Keyword": "check",
    "Level": """width height dice depth split dungeon room wall carve_maze paste put put_player
        free_points retry in_split""",
    "Player": "intent carrying items_taken_along carry carries_any stop_carrying",
    "Rollout": "actions rewards dones wins levels values advantages observations next_observations",
    "Rules": "texts",
    "StatSheet": "put put_clipped put_zeros",
    "Status": """level level_label goal hint caption light_radius boss score countdown_ms
        shows_lives add_figure add_gauge add_slot""",
    "TextSheet": "stats lists_zeros put bearing",
    "Tile": "solid opaque creature on_leave",
    "TrapTile": "damage",
}
# Nobody imports these, but public members hand them out.
ALSO = {"ninja_env.engine": ["Grid", "Rules"]}
UNSTATED_BASES = ("Copyable", "Constant", "OpenAttributes", "Chance", "Event")


@functools.cache
def tree_of(module):
    path = CHECKOUT.joinpath(*["agents"] * module.startswith("ninja_agents"), *module.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return ast.parse(path.read_text("utf-8"))


def definition(module, name):
    """The node that defines a name, and the one after it, which may be its docstring."""
    body = tree_of(module).body
    for node, after in [*zip(body, [*body[1:], None], strict=True)][::-1]:  # Overloads come first.
        target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
        if name in (getattr(node, "name", None), getattr(target, "id", None)):
            return node, after
    for node in ast.walk(tree_of(module)):
        if isinstance(node, ast.ImportFrom) and name in [alias.name for alias in node.names]:
            return definition(node.module, name)
    raise LookupError(f"{module} has no {name}")


def signature(function):
    arguments = ast.parse(ast.unparse(function)).body[0].args
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return f"({re.sub(r'^(self|cls)(, |$)', '', ast.unparse(arguments))})"


def parts_of(docstring):
    """Its prose, and the entries of its sections, such as ``Args:``, by name."""
    prose, entries = [], {}
    for paragraph in (docstring or "").replace("``", "`").split("\n\n"):
        head, _, rest = paragraph.partition("\n")
        if head in ("Args:", "Attributes:", "Raises:"):
            for entry in re.split(r"\n(?=\S)", textwrap.dedent(rest)):
                name, _, text = entry.partition(": ")
                entries[name] = " ".join(text.split())
        elif head == "Returns:":
            prose.append("Returns: " + " ".join(rest.split()))
        elif paragraph.startswith("    "):
            prose.append(f"```py\n{textwrap.dedent(paragraph)}\n```")
        elif paragraph and not paragraph.endswith(("these:", "for all its pieces:")):
            prose.append(paragraph.replace("::", ":"))
    return prose, entries


def bullet(head, text):
    line = f"- `{head}`: {' '.join(text.split())}"
    return textwrap.fill(line, 118, subsequent_indent="  ", break_on_hyphens=False)


def member(kind, name, entries):
    for node in kind.body:
        if isinstance(node, ast.FunctionDef) and node.name == name and ast.get_docstring(node):
            is_property = "property" in map(ast.unparse, node.decorator_list)
            text = " ".join(parts_of(ast.get_docstring(node))[0])
            return bullet(name + ("" if is_property else signature(node)), text)
    return bullet(name, entries[name])


def entry(module, name):
    """How to call a name, its base class, its paragraphs, and a bullet for each of its parts."""
    node, after = definition(module, name)
    if isinstance(node, ast.FunctionDef):
        prose, entries = parts_of(ast.get_docstring(node))
        return name + signature(node), None, prose, [bullet(*each) for each in entries.items()]
    if not isinstance(node, ast.ClassDef):
        text = after.value.value if isinstance(after, ast.Expr) else None
        return name, None, parts_of(text)[0], []
    prose, entries = parts_of(ast.get_docstring(node))
    bases = [base for base in map(ast.unparse, node.bases) if base not in UNSTATED_BASES]
    base = bases[0] if bases and module.startswith("ninja_env.engine") else None
    made = [each for each in node.body if getattr(each, "name", "") == "__init__"]
    is_built = made and ("events" in module or name in ("Area", "Key", "Door", "Keyword"))
    call = name + signature(made[0]) if is_built else name
    bullets = [member(node, each, entries) for each in MEMBERS.get(name, "").split()]
    return call, base, prose, bullets


def package(module, names):
    """A list of the names that a line explains, and then a section for each of the others."""
    lines, sections = [], []
    for name in names:
        call, base, prose, bullets = entry(module, name)
        if prose and base:
            prose[0] += f" Derives from `{base}`."
        if bullets:
            calls = [f"`{call}`"] if call != name else []
            sections += [f"### `{name}`", *calls, *prose, "\n".join(bullets)]
        elif prose:
            lines.append(bullet(call, " ".join(prose)))
    return "\n\n".join(filter(None, [f"## `{module}`", "\n".join(lines), *sections]))


def written():
    """The page as it should be."""
    head = PAGE.read_text("utf-8").partition(MARKER)[0]
    packages, seen = [], set()
    for module, cell in re.findall(r"^\| `(ninja_[\w.]+)` \|([^|]*)\|", head, re.MULTILINE):
        if not module.startswith("ninja_env.games"):  # Each game's page explains its classes.
            names = [*re.findall(r"`(\w+)`", cell), *ALSO.get(module, ())]
            packages.append(package(module, [name for name in names if name not in seen]))
            seen.update(names)
    reference = re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", "\n\n".join(packages))
    return f"{head}{MARKER}\n{reference}\n"


if __name__ == "__main__":
    PAGE.write_text(written(), "utf-8")
