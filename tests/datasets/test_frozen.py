"""Generated matrices never change: published figures, profiles and models rest on them.

A failure here is mended in the generator, never in this table. Other matrices need a new name or a
new parameter. tests/cli/test_generators.py checks each generator against its definition.
"""

import hashlib

import pytest
from reading import SAMPLES

# The start of the SHA-256 of what `convert` writes in the first release.
RELEASED = {
    "stencil5,n=12": "f2cbb5efa5cabff1",
    "stencil7,n=5,dof=2": "f7f4917ea67e3eb9",
    "stencil27,n=5": "baa8041a106a79e9",
    "fem,n=4": "7ac3f65656ab77fb",
    "mesh,n=6": "71f8d59bf7982be7",
    "mesh,n=6,spd=1,seed=7": "4e193f794679018f",
    "kkt,n=4": "75cbd26e6e003de0",
    "geometric,nodes=900,dof=2": "6782cf5c3111f768",
    "geometric,nodes=900,dim=2,order=random": "3a2bbffed1f98f3a",
    "geometric,nodes=900,order=cells": "b22af58952fced4f",
    "saddle,nodes=300": "94392f899b4af11b",
    "road,rows=9k": "b4563e55d4c49d5d",
    "circuit,rows=9k": "1ab2aafb781af83f",
    "uniform,rows=900": "7f411fa368ec3049",
    "wide,rows=9,cols=90k": "f611c9e9171d805c",
    "ragged,rows=90,cols=30k": "7920f7fd893d080d",
    "halo,rows=30k,cols=2k": "33fc52a63252ab34",
    "rmat,scale=9": "09601b30816b59fa",
    "rmat,scale=9,shuffle=1,symmetric=1": "e5217be9cbfcfae8",
    "powerlaw,rows=900,edges=9k": "e062f9be79418387",
    "powerlaw,rows=900,edges=9k,skew=3,symmetric=1": "05210d3b335536be",
    "grow,nnz=900,file=small.mtx": "da4a4e238df2c7e3",
}


@pytest.mark.parametrize("description", RELEASED)
def test_a_generator_gives_the_released_matrix_bit_for_bit(program, description):
    text = program("convert", f"gen:{description}", "/dev/stdout", cwd=SAMPLES).stdout
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == RELEASED[description]
