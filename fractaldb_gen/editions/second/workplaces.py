"""The tables and warehouses of edition 2, and the goods in them."""

from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.shapes.workplaces import desktop, freight, goods


def revise(edition: Edition) -> Edition:
    return edition.revised(
        designs={
            "table carton": goods.carton,
            "table can": goods.can,
            "table bottle": goods.bottle,
            "table bowl": goods.bowl,
            "work bench": desktop.bench,
            "round table": desktop.round_table,
            "table cloth": desktop.cloth,
            "table cable": desktop.cable,
            "table papers": desktop.papers,
            "table pen": desktop.pen,
            "table keyboard": desktop.keyboard,
            "table laptop": desktop.laptop,
            "warehouse pallet": freight.pallet,
            "warehouse crate": freight.crate,
            "warehouse load": freight.load,
            "warehouse drum": freight.drum,
            "warehouse forklift": freight.forklift,
            "warehouse trolley": freight.trolley,
            "warehouse person": edition.designs["person"],
        },
    )
