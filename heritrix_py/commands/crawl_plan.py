"""From the options of a crawl to its job, seeds and settings. Nothing is fetched or written."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heritrix_py.command_lines import command_line
from heritrix_py.commands.crawl_options import overrides_for
from heritrix_py.commands.output import warn
from heritrix_py.commands.seed_options import print_seeds, read_seeds
from heritrix_py.errors import BadInput

if TYPE_CHECKING:
    from heritrix_py.crawl.jobs import Run
    from heritrix_py.crawl.profile import Profile
    from heritrix_py.crawl.seeds import SeedList, Selection


@dataclass(frozen=True, slots=True)
class Plan:
    """The crawl that a command line asks for."""

    collection_dir: Path
    job: str
    seeds: "SeedList"
    settings: "Profile"
    new: bool
    patch: bool


def plan_crawl(
    collection_dir: Path,
    urls: Sequence[str],
    *,
    seed_files: Sequence[str] = (),
    selection: "Selection | None" = None,
    profile: str | None = None,
    overrides: Sequence[str] = (),
    job: str | None = None,
    new: bool = False,
    patch: bool = False,
    **shortcuts: Any,
) -> Plan:
    """Raises `BadInput` for a bad seed, job or setting. `shortcuts` are the options from `delay` on."""
    from heritrix_py.archive.collection import Collection
    from heritrix_py.crawl.control.precautions import require_secrets, topic_warning
    from heritrix_py.crawl.jobs import check_job_name, job_name_for, known_runs
    from heritrix_py.crawl.profile import load_profile

    model = None
    if job is not None and not urls and not seed_files:
        model = _run_to_repeat(known_runs(Collection.open(collection_dir), job), new, patch)
        urls, profile = model.seeds(), profile or str(model.profile_path)
    elif patch and not urls and not seed_files:
        raise BadInput(
            f"Name the job to patch with --job. To list them: {command_line('status', collection_dir)}"
        )
    seeds = read_seeds(urls, seed_files, selection)
    job = job_name_for(seeds.urls) if job is None else check_job_name(job)
    from_seed_files = {"scope.surts": seeds.surts, "scope.exclude": seeds.exclusions}
    settings = load_profile(profile, [*overrides, *overrides_for(**shortcuts)], from_seed_files)
    if model:
        require_secrets(model, settings)
    if warning := topic_warning(settings):
        warn(warning)
    return Plan(collection_dir, job, seeds, settings, new, patch)


def rehearse(plan: Plan, as_json: bool) -> None:
    """`--dry-run`: read the topic's files as a crawl would, and print the seeds."""
    if plan.settings.topic.is_given:
        from heritrix_py.crawl.topic.description import describe

        describe(plan.settings.topic)
    print_seeds(plan.seeds, as_json)


def _run_to_repeat(runs: Sequence["Run"], new: bool, patch: bool) -> "Run":
    """The run whose seeds and settings a bare `--job` means. Those of a patch serve only patches."""
    if patch or not (new or runs[-1].is_over()):
        return runs[-1]
    return next((run for run in reversed(runs) if not run.patch_of), runs[-1])
