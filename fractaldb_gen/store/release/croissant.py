"""croissant.json: a dataset's metadata for catalogues, in MLCommons' Croissant 1.0."""

import json
from typing import Any

from fractaldb_gen.store.manifest import RELEASE_FILES, Manifest
from fractaldb_gen.store.release.card import about
from fractaldb_gen.store.tables import Table

_TERMS = """
    citeAs column containedIn equivalentProperty extract field fileObject fileProperty fileSet
    format includes isLiveDataset jsonPath key md5 parentField path recordSet references regex
    repeated replace samplingRate separator source subField transform
"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}


def croissant(manifest: Manifest, _tables: list[Table]) -> str:
    """The text of a finished dataset's metadata."""
    settings = manifest.settings
    dataset = about(manifest)
    credits = {
        "citeAs": dataset.bibtex,
        # The specification requires these four, and only the publisher knows them.
        "license": settings.license,
        "creator": [{"@type": "sc:Person", "name": name} for name in settings.author],
        "url": settings.url,
        "datePublished": settings.published and settings.published.isoformat(),
    }
    data_paths = sorted(set(manifest.files) - set(RELEASE_FILES))
    document = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": dataset.name,
        "description": f"{dataset.summary} README.md gives the settings and the arrays.",
        "identifier": manifest.digest,
        "version": manifest.version,
        **{key: value for key, value in credits.items() if value},
        "distribution": [_file_object(manifest, path) for path in data_paths],
    }
    return json.dumps(document, indent=1) + "\n"


def _file_object(manifest: Manifest, path: str) -> dict[str, Any]:
    is_json = path.endswith(".json")
    return {
        "@type": "cr:FileObject",
        "@id": path,
        "name": path,
        "contentUrl": path,
        "contentSize": f"{manifest.files[path].size} B",
        "encodingFormat": "application/json" if is_json else manifest.container.media_type,
        "sha256": manifest.files[path].sha256,
    }
