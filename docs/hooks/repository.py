"""Make links that leave docs/ work in the site as they do in the repository.

Each file or folder that is linked to becomes a page under repository/. A link that leads nowhere
is left alone, for the strict build to report.
"""

import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

_ROOT = Path(__file__).resolve().parents[2]
_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
#: The file of the repository that each page of the site shows.
_sources: dict[str, Path] = {}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    _sources.clear()
    _sources.update({x.src_uri: _ROOT / "docs" / x.src_uri for x in files.documentation_pages()})
    unread = [(source, _shown(source)) for source in _sources.values()]
    while unread:
        source, markdown = unread.pop()
        for link in _LINK.findall(markdown) if _has_links(source) else ():
            target = _target(source, link)
            if target and not target.is_relative_to(_ROOT / "docs"):
                uri, content = _uri(target), _shown(target)
                if uri not in _sources:
                    _sources[uri] = target
                    unread.append((target, content))
                    unlisted = InclusionLevel.NOT_IN_NAV
                    files.append(File.generated(config, uri, content=content, inclusion=unlisted))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    source, folder = _sources[page.file.src_uri], posixpath.dirname(page.file.src_uri)

    def in_site(link: re.Match[str]) -> str:
        target = _target(source, link[0])
        return posixpath.relpath(_uri(target), folder or ".") if target else link[0]

    return _LINK.sub(in_site, markdown) if _has_links(source) else markdown


def _has_links(source: Path) -> bool:
    return source.suffix == ".md" or source.is_dir()


def _target(source: Path, link: str) -> Path | None:
    target = (source.parent / link).resolve()
    return target if target.exists() and target.is_relative_to(_ROOT) else None


def _uri(path: Path) -> str:
    if path.is_relative_to(_ROOT / "docs"):
        return path.relative_to(_ROOT / "docs").as_posix()
    return f"repository/{path.relative_to(_ROOT).as_posix().removesuffix('.md')}.md"


def _shown(path: Path) -> str:
    name = path.relative_to(_ROOT).as_posix()
    if path.is_dir():
        links = (f"- [{each.name}]({path.name}/{each.name})" for each in sorted(path.glob("*.*")))
        return f"# {name}/\n\n" + "\n".join(links)
    text = path.read_text("utf-8")
    if path.suffix == ".md":
        return text
    language = {".py": "python", ".pyi": "python", ".yaml": "yaml"}.get(path.suffix, "text")
    return f"# {name}\n\n````{language}\n{text}````\n"
