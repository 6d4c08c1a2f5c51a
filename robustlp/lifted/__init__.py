"""A junction tree whose states also carry how far each event has been evaluated. No LP code.

- `pruning` drops the tables that cannot matter
- `decomposition` chooses the cliques
- `states` lists each clique's legal states
- `circuit` turns events into counting gates
- `lifting` joins them into the transitions on which the junction-tree LP puts its mass
"""
