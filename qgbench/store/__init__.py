"""Every format that qgbench stores: one module each, with its record and its migrations.

Only the newest version of a format is written. An older file is migrated in memory as it is
opened, so no code outside this package knows that there were other versions.
"""
