"""`lookalike search`."""

import typer

from lookalike.cli import listing, options, query
from lookalike.cli.hits import draw_hits, hits_as_json, print_hits, print_notes
from lookalike.cli.terminal import print_json, remark

EXAMPLES = options.examples(
    "search coarse and high contrast",
    'search "(fine or directional) and not low contrast" --min-score 0.5 --json',
    'search beach and not people --where "taken>=2020" --where folder=Trips',
    "search animals -horses --sheet animals.png",
    "search --image bus.jpg --sheet buses.png",
    "search --like buses/300.jpg --method paper -n 10",
    "search --image bus.jpg --paths -0 | xargs -0 cp -t buses",
)


def search(
    context: typer.Context,
    words: query.Words = None,
    text: query.Text = None,
    images: query.Images = None,
    region: query.Region = None,
    likes: query.Likes = None,
    where: query.Where = None,
    group_by: query.GroupBy = None,
    excluded: query.Excluded = None,
    name: options.CollectionName = options.DEFAULT_COLLECTION,
    limit: query.Limit = 20,
    method: query.Ranking = "adaptive",
    min_score: query.MinScore = None,
    sheet: options.Sheet = None,
    ids: listing.Ids = False,
    paths: listing.Paths = False,
    null: listing.Null = False,
    as_json: options.Json = False,
) -> None:
    """Find images by words, by example, or by both."""
    bare = listing.chosen(context, ids, paths, null, as_json)
    wanted = query.read(context)
    collection = options.open_collection(context, name)
    hits = collection.search(wanted.words, **wanted.options)
    if sheet:  # first, since a pipe to `head` ends the command as it prints
        draw_hits(sheet, collection, hits, f"{method} search")
    if as_json:
        print_json(hits_as_json(hits))
        return
    remark(f"Understood as: {hits.understood}")
    if bare:
        print_notes(hits)
        bare.print(hits)
    else:
        print_hits(hits)
