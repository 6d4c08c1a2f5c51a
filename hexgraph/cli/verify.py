"""`hexgraph verify`: the shared command, on the HEX paper's claims."""

from robustlp.cli.verify import verify_command

verify = verify_command("hexgraph.claims.catalogue:CATALOGUE")
