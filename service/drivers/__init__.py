"""Why a brand moved: its drivers by topic, and its rising terms."""
