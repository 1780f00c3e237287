"""Turn scans and their masks into a checked data set with leak-free folds."""

import argparse
from pathlib import Path

from mmbus.cli.flags import fill


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", type=Path, nargs="+", metavar="SOURCE", help="a folder, zip, table or COCO file"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument(
        "--format",
        metavar="NAME",
        help="folders, table, coco, yolo, nnunet, labelme, voc, breast, bus-bra or bus-uclm "
        "(default: recognised)",
    )
    parser.add_argument(
        "--labels",
        nargs="+",
        default=[],
        metavar="NAME=LABEL",
        help="what your class names mean, such as 0=benign 1=malignant",
    )
    parser.add_argument(
        "--patient",
        metavar="NAME",
        help="the patient's column or DICOM tag, or folder, or none (default: recognised)",
    )
    parser.add_argument(
        "--columns",
        nargs="+",
        default=[],
        metavar="ROLE=COLUMN",
        help="which column is the image, mask, label, fold or site, such as label=Biopsy",
    )
    parser.add_argument(
        "--keep", nargs="+", default=[], metavar="COLUMN", help="more columns for the manifest"
    )
    parser.add_argument(
        "--plain-masks",
        action="store_true",
        help="take what is bright in a mask as the lesion, whatever its shape",
    )
    parser.add_argument(
        "--exclude", type=Path, metavar="FILE", help="leave out the images named in it, one a line"
    )
    splits = parser.add_mutually_exclusive_group()
    splits.add_argument(
        "--split",
        choices=["folds", "site", "paper"],
        help="five leak-free folds, a fold per hospital, or the paper's random 85/15 "
        "(default: a table's own, or folds)",
    )
    splits.add_argument("--test-only", action="store_true", help="never train on these scans")
    parser.add_argument("--seed", type=int, default=0, help="seed of the split (default: 0)")
    parser.add_argument("--overwrite", action="store_true", help="replace a data set at --out")


def run(args: argparse.Namespace) -> None:
    from mmbus.compat.allocator import keep_freed_memory
    from mmbus.prepare.build import PrepareFlags, prepare
    from mmbus.report.audit import describe, write_audit

    keep_freed_memory()
    print(f"Reading {', '.join(map(str, args.sources))} and looking for duplicates ...", flush=True)
    print(describe(prepare(args.sources, args.out, fill(PrepareFlags, args), write_audit)))
