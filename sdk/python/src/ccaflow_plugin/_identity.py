"""Fingerprint a plugin's code, so that editing it, or upgrading what it imports, refits its steps."""

import ast
import hashlib
import re
import sys
from importlib import metadata, util
from pathlib import Path


def identity() -> str:
    """Hash the versions of installed packages, and the text of all other modules outside the standard library."""
    pending = {name.partition(".")[0] for name in list(sys.modules)}
    seen = set(sys.stdlib_module_names)
    installed = metadata.packages_distributions()
    facts = {sys.version}
    packages: set[str] = set()
    while pending := pending - seen:
        name = pending.pop()
        seen.add(name)
        packages.update(installed.get(name, []))
        for file in _files(name):
            if not {"site-packages", "dist-packages"} & set(file.parts) or name not in installed:
                code = file.read_bytes()
                facts.add(f"{name} {file.name} {hashlib.sha256(code).hexdigest()}")
                pending |= _imports(code) if file.suffix == ".py" else set()
    return hashlib.sha256("\n".join(sorted(facts | _releases(packages))).encode()).hexdigest()


def _releases(pending: set[str]) -> set[str]:
    """Name the versions of packages and of all that they require."""
    seen: set[str] = set()
    facts = set()
    while pending := pending - seen:
        seen.add(name := pending.pop())
        try:
            package = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue
        facts.add(f"{package.name} {package.version}")
        # One that was installed from a folder can change without a new version.
        if package.read_text("direct_url.json"):
            facts.update(f"{f} {f.hash.value}" for f in package.files or [] if f.hash and f.suffix in (".py", ".so"))
        pending |= {re.split(r"[^\w.-]", need)[0] for need in package.requires or [] if "extra ==" not in need}
    return facts


def _files(name: str) -> list[Path]:
    if name == "__main__":
        return [Path(file)] if (file := getattr(sys.modules[name], "__file__", None)) else []
    try:
        spec = util.find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec and spec.submodule_search_locations:
        return [file for folder in spec.submodule_search_locations for file in Path(folder).rglob("*.py")]
    return [Path(spec.origin)] if spec and spec.has_location and spec.origin else []


def _imports(code: bytes) -> set[str]:
    """Include imports inside functions, which have not happened yet."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except SyntaxError:
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.partition(".")[0] for name in names}
