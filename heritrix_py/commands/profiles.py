"""`heritrix-py profiles`: list the shipped profiles, or show one with every setting."""

import click

from heritrix_py.commands.options import json_option
from heritrix_py.commands.output import print_json, printable, say


@click.command()
@click.argument("name", required=False, metavar="[NAME|FILE]")
@click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change one of the settings.")
@click.option(
    "-c",
    "--collection",
    metavar="DIR",
    expose_value=False,
    help="Taken by every command. No profile depends on it.",
)
@json_option
def profiles(name: str | None, overrides: tuple[str, ...], as_json: bool) -> None:
    """List the crawl profiles, or show one in full.

    What is shown can be saved and given to --profile. Passwords and extra headers are left out.

    \b
    Example:
      heritrix-py profiles news --set limits.max_time=20min
    """
    import tomllib

    from heritrix_py.crawl.profile import load_profile, profile_to_toml, shipped_profiles

    if name is not None or overrides:
        text = profile_to_toml(load_profile(name, overrides))
        if as_json:
            print_json(tomllib.loads(text))
        else:
            # TOML is UTF-8, whatever the console's encoding.
            click.echo(printable(text).encode(), nl=False)
        return
    described = {each: load_profile(each).description for each in shipped_profiles()}
    if as_json:
        print_json([{"name": each, "description": text} for each, text in described.items()])
        return
    for each, text in described.items():
        click.echo(f"{each:<9} {text}")
    say("\nTo show one: heritrix-py profiles NAME\nTo use one: heritrix-py crawl URL --profile NAME")
