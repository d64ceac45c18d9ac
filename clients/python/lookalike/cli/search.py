"""`lookalike search`."""

import typer

from lookalike.cli import options
from lookalike.cli.hits import draw_hits, hits_as_json, print_hits
from lookalike.cli.terminal import print_json, remark

EXAMPLES = options.examples(
    "search coarse and high contrast",
    'search "(fine or directional) and not low contrast" --min-score 0.5 --json',
    'search beach and not people --where "taken>=2020" --where folder=Trips',
    "search --image bus.jpg --sheet buses.png",
    "search --like buses/300.jpg --method paper -n 10",
)


def search(
    context: typer.Context,
    words: options.Words = None,
    text: options.Text = None,
    images: options.Images = None,
    region: options.Region = None,
    likes: options.Likes = None,
    where: options.Where = None,
    group_by: options.GroupBy = None,
    excluded: options.Excluded = None,
    name: options.CollectionName = options.DEFAULT_COLLECTION,
    limit: options.Limit = 20,
    method: options.Ranking = options.Method.adaptive,
    min_score: options.MinScore = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Find images by words, by example, or by both."""
    query = options.make_query(context)
    collection = options.open_collection(context, name)
    hits = collection.search(query.words, **query.options)
    if sheet:  # first, since a pipe to `head` ends the command as it prints
        draw_hits(sheet, collection, hits, f"{method} search")
    if as_json:
        print_json(hits_as_json(hits))
    else:
        remark(f"Understood as: {hits.understood}")
        print_hits(hits)
