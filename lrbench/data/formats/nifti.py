"""NIfTI volumes: reading the voxels inside a mask, and writing weights back."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from lrbench import limits
from lrbench.data.formats.files import reading
from lrbench.data.spec import DataSpec
from lrbench.data.table import Table
from lrbench.errors import InputError
from lrbench.structure.grid import Grid

# Headers store affines in single precision, and tools round them further. In millimetres.
_AFFINE_TOLERANCE = 1e-3
# Resampling leaves dust in the background. As a share of the largest value.
_BACKGROUND = 1e-8
# nibabel pays for each slice that it is asked for, so small volumes are read several at a time.
_VOXELS_AT_ONCE = 200_000


def read_volumes(path: Path, spec: DataSpec) -> Table:
    """The rows of a 4-D file, still without their voxels: those wait for the mask."""
    shape = _open(path).shape
    rows = shape[3] if len(shape) > 3 else 1
    return Table(path, [], np.empty((rows, 0)), files=(path,))


def with_voxels(table: Table, mask: Path | Grid | None) -> Table:
    """Read the images that a table stands for or lists. Any other table passes unchanged."""
    listing = next((j for j, column in table.text.items() if _are_images(column.levels)), None)
    if listing is not None:
        cells = table.text[listing].cells()
        if "" in cells:
            raise InputError(f"{table.place(cells.index(''), listing)} names no image.")
        table = replace(table, files=tuple(table.source.parent / cell for cell in cells))
    if not table.files:
        if mask is not None:
            raise InputError(
                f"A mask applies to NIfTI images, but {table.source.name} is none and has no "
                "column of .nii or .nii.gz paths."
            )
        return table

    grid = mask if isinstance(mask, Grid) else _read_mask([mask] if mask else list(table.files))
    limits.DENSE_VALUES.check(
        table.n_rows * grid.n_features, "Use a smaller mask or larger voxels."
    )
    voxels = np.unravel_index(grid.cells, grid.shape)
    # NIfTI stores the first axis fastest.
    stored_at = np.ravel_multi_index(voxels, grid.shape, order="F")
    values = np.empty((table.n_rows, grid.n_features), np.float32)
    volumes = (v for path in table.files for v in _volumes(path, grid, single=listing is not None))
    # A value too large for float32 becomes infinite, and is refused as such later.
    with np.errstate(over="ignore"):
        for row, volume in enumerate(volumes):
            values[row] = volume.ravel(order="F")[stored_at]

    names = [f"v{i}_{j}_{k}" for i, j, k in zip(*(axis.tolist() for axis in voxels), strict=True)]
    images = replace(
        table, names=names, values=values, text={}, nominal=frozenset(), layout=grid, is_matrix=True
    )
    for j, name in enumerate(table.names):
        role = "id" if j == listing else "target" if j == table.target else None
        images = images.annotated(name, table.column(j), role)
    return images


def write_weight_map(grid: Grid, values: np.ndarray, path: Path | str) -> None:
    """Save a value per feature as a NIfTI image, with zeros outside the mask."""
    nibabel = _nibabel()
    affine = np.eye(4) if grid.affine is None else grid.affine
    nibabel.save(nibabel.Nifti1Image(grid.paint(values, 0.0).astype(np.float32), affine), path)


def _are_images(cells: list[str]) -> bool:
    return bool(cells) and all(cell.lower().endswith((".nii", ".nii.gz")) for cell in cells)


def _nibabel() -> Any:
    try:
        import nibabel
    except ImportError as error:
        raise InputError("NIfTI images need nibabel: pip install 'lrbench[nifti]'.") from error
    return nibabel


def _open(path: Path) -> Any:
    with reading(path, "NIfTI"):
        # Kept open, a compressed series is unpacked once rather than once for each volume.
        image = _nibabel().load(path, keep_file_open=True)
    if len(image.shape) not in (3, 4) or min(image.shape) < 1:
        raise InputError(f"{path.name} has the shape {image.shape}; an image has 3 or 4 axes.")
    limits.DENSE_VALUES.check(np.prod(image.shape[:3], dtype=float), "Use larger voxels.")
    return image


def _volumes(path: Path, grid: Grid, single: bool = False) -> Iterator[np.ndarray]:
    image = _open(path)
    count = image.shape[3] if len(image.shape) > 3 else 1
    if single and count > 1:
        raise InputError(f"{path.name} holds {count} volumes, but a row of a sheet stands for one.")
    if image.shape[:3] != grid.shape:
        raise InputError(
            f"{path.name} has the shape {image.shape[:3]}, but the mask has {grid.shape}. "
            "Resample it to the mask."
        )
    if not (gap := np.abs(image.affine - grid.affine).max()) <= _AFFINE_TOLERANCE:
        raise InputError(
            f"{path.name} is not in the mask's space: their affines differ by up to {gap:.3g}. "
            "Resample it to the mask."
        )
    with reading(path, "NIfTI"):
        if len(image.shape) == 3:
            yield np.asarray(image.dataobj)
            return
        step = _VOXELS_AT_ONCE // prod(grid.shape) + 1
        for start in range(0, count, step):
            yield from np.moveaxis(image.dataobj[..., start : start + step], -1, 0)


def _read_mask(paths: list[Path]) -> Grid:
    """The voxels that are not background in any of these images."""
    first = _open(paths[0])
    spacing = tuple(np.linalg.norm(first.affine[:3, :3], axis=0).round(4).tolist())
    if not all(size > 0 for size in spacing):
        raise InputError(f"{paths[0].name} has voxels of size {spacing}. Repair its affine.")
    grid = Grid(first.shape[:3], spacing=spacing, affine=first.affine)
    inside = np.zeros(grid.shape, dtype=bool)
    for path in paths:
        for volume in _volumes(path, grid):
            size = np.abs(np.nan_to_num(volume.astype(float), posinf=0, neginf=0))
            inside |= size > _BACKGROUND * size.max()
    if not inside.any():
        raise InputError(f"{paths[0].name} is all background: no voxel is left to use.")
    return replace(grid, mask=inside)
