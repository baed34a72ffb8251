# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs plugins in the user's ansible-core on muster's behalf."""
