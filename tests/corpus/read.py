"""Reads a store as the manual says to."""

import os
import sys

import duckdb
import pandas as pd

os.chdir(sys.argv[1])


def rows(query: str) -> list[tuple[object, ...]]:
    return duckdb.execute(query).fetchall()


print(rows("SELECT count(*), count(DISTINCT loop_hash) FROM 'loops/*.parquet'"))
print(
    rows("""SELECT project, function, constant_trip_count, scop_legal FROM 'loops/*.parquet'
            WHERE function LIKE 'step%' ORDER BY ALL""")
)
print(
    rows("""SELECT function, code FROM 'loops/*.parquet' JOIN 'reasons/*.parquet' USING (loop_id)
            WHERE analysis = 'scop' AND class = 'illegal' AND function LIKE 'step%' ORDER BY ALL""")
)
print(
    rows("SELECT count(*) FROM 'loops/*.parquet' JOIN 'relations/loop_depth/*.parquet' ON loop = loop_id"),
    rows("SELECT count(*) FROM 'relations/switch/*.parquet'"),
)
loops = pd.read_parquet("loops")
print(len(loops), loops.depth.dtype, loops.scop_legal.dtype)
