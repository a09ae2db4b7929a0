"""The initial schema."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = None

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("scopes", sa.JSON(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("revoked_at", TIME, nullable=True),
        sa.PrimaryKeyConstraint("id", name="api_keys_pk"),
        sa.UniqueConstraint("digest", name="api_keys_digest_uq"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "heartbeats",
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("role", name="heartbeats_pk"),
    )
    op.create_table(
        "markets",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("slice", sa.Text(), nullable=False),
        sa.Column("mode", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("lowest_rating", sa.Double(), nullable=False),
        sa.Column("highest_rating", sa.Double(), nullable=False),
        sa.Column("topics", INTEGER, nullable=True),
        sa.Column("warm_up", INTEGER, nullable=False),
        sa.Column("sensitivity", sa.Text(), nullable=False),
        sa.Column("least_change", sa.Double(), nullable=False),
        sa.Column("watched_brands", sa.JSON(), nullable=True),
        sa.Column("generation", INTEGER, nullable=False),
        sa.Column("revision", INTEGER, nullable=False),
        sa.Column("scored_revision", INTEGER, nullable=False),
        sa.Column("unscored_since", TIME, nullable=True),
        sa.Column("scores_good_until", TIME, nullable=True),
        sa.Column("text_revision", INTEGER, nullable=False),
        sa.Column("fitted_revision", INTEGER, nullable=False),
        sa.Column("text_written_at", TIME, nullable=True),
        sa.Column("text_waiting_since", TIME, nullable=True),
        sa.Column("unfitted_since", TIME, nullable=True),
        sa.Column("behind_since", TIME, nullable=True),
        sa.Column("next_close_at", TIME, nullable=True),
        sa.Column("backfilled_at", TIME, nullable=True),
        sa.Column("importing_until", TIME, nullable=True),
        sa.Column("announce_at", TIME, nullable=True),
        sa.Column("fitting", sa.Boolean(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("shortfall", sa.Text(), nullable=True),
        sa.Column("failures", INTEGER, nullable=False),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.Column("retry_at", TIME, nullable=True),
        sa.Column("reviews_written", INTEGER, nullable=False),
        sa.Column("fit_runs", INTEGER, nullable=False),
        sa.Column("fit_seconds", sa.Double(), nullable=False),
        sa.Column("score_runs", INTEGER, nullable=False),
        sa.Column("score_seconds", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="markets_pk"),
        sa.UniqueConstraint("name", name="markets_name_uq"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "analyses",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("revision", INTEGER, nullable=True),
        sa.Column("not_before", TIME, nullable=True),
        sa.Column("attempts", INTEGER, nullable=False),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.Column("shortfall", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["market_id"], ["markets.id"], name="analyses_market_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="analyses_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("analyses_market_id_ix", "analyses", ["market_id"], unique=False)
    op.create_table(
        "brands",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("alias_of", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(["alias_of"], ["brands.id"], name="brands_alias_of_fk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["market_id"], ["markets.id"], name="brands_market_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="brands_pk"),
        sa.UniqueConstraint("market_id", "key", name="brands_market_id_key_uq"),
        sqlite_autoincrement=True,
    )
    op.create_index("brands_alias_of_ix", "brands", ["alias_of"], unique=False)
    op.create_table(
        "fits",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("generation", INTEGER, nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("step", INTEGER, nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("provisional", sa.Boolean(), nullable=False),
        sa.Column("warm_up_end", sa.Date(), nullable=False),
        sa.Column("warm_up_reviews", INTEGER, nullable=False),
        sa.Column("last_rated_slice", sa.Date(), nullable=True),
        sa.Column("learned_through", sa.Date(), nullable=False),
        sa.Column("learned_reviews", INTEGER, nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["market_id"], ["markets.id"], name="fits_market_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="fits_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("fits_market_id_ix", "fits", ["market_id"], unique=False)
    op.create_table(
        "phrase_marks",
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("phrase", sa.Text(), nullable=False),
        sa.Column("mark", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["market_id"], ["markets.id"], name="phrase_marks_market_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("market_id", "phrase", name="phrase_marks_pk"),
    )
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("key_id", INTEGER, nullable=True),
        sa.Column("seal", sa.Text(), nullable=True),
        sa.Column("by_link", sa.Boolean(), nullable=False),
        sa.Column("expires_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["key_id"], ["api_keys.id"], name="sign_ins_key_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("digest", name="sign_ins_pk"),
    )
    op.create_table(
        "slices",
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("start", sa.Date(), nullable=False),
        sa.Column("reviews", INTEGER, nullable=False),
        sa.Column("revision", INTEGER, nullable=False),
        sa.Column("text_changes", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(["market_id"], ["markets.id"], name="slices_market_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("market_id", "start", name="slices_pk"),
    )
    op.create_table(
        "topics",
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("position", INTEGER, nullable=True),
        sa.Column("automatic_name", sa.Text(), nullable=False),
        sa.Column("given_name", sa.Text(), nullable=True),
        sa.Column("wording", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["market_id"], ["markets.id"], name="topics_market_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("market_id", "id", name="topics_pk"),
    )
    op.create_table(
        "uploads",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("files", sa.JSON(), nullable=False),
        sa.Column("started_at", TIME, nullable=False),
        sa.Column("heard_at", TIME, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["market_id"], ["markets.id"], name="uploads_market_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="uploads_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("uploads_market_id_ix", "uploads", ["market_id"], unique=False)
    op.create_table(
        "webhooks",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("format", sa.Text(), nullable=False),
        sa.Column("disabled_because", sa.Text(), nullable=True),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("old_secret", sa.Text(), nullable=True),
        sa.Column("old_secret_until", TIME, nullable=True),
        sa.Column("busy_until", TIME, nullable=True),
        sa.ForeignKeyConstraint(["market_id"], ["markets.id"], name="webhooks_market_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="webhooks_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("webhooks_market_id_ix", "webhooks", ["market_id"], unique=False)
    op.create_table(
        "alerts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("brand_id", INTEGER, nullable=False),
        sa.Column("direction", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("baseline_from", sa.Date(), nullable=False),
        sa.Column("baseline_to", sa.Date(), nullable=False),
        sa.Column("since", sa.Date(), nullable=False),
        sa.Column("slice", sa.Date(), nullable=False),
        sa.Column("last_day", sa.Date(), nullable=False),
        sa.Column("change", sa.Double(), nullable=False),
        sa.Column("latest_change", sa.Double(), nullable=False),
        sa.Column("level_before", sa.Double(), nullable=False),
        sa.Column("reviews", INTEGER, nullable=False),
        sa.Column("from_text", sa.Boolean(), nullable=False),
        sa.Column("market_change", sa.Double(), nullable=True),
        sa.Column("market_wide", sa.Boolean(), nullable=False),
        sa.Column("drivers", sa.JSON(), nullable=False),
        sa.Column("status_at", TIME, nullable=False),
        sa.Column("told", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["brand_id"], ["brands.id"], name="alerts_brand_id_fk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["market_id"], ["markets.id"], name="alerts_market_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="alerts_pk"),
    )
    op.create_index("alerts_brand_id_ix", "alerts", ["brand_id"], unique=False)
    op.create_index("alerts_market_id_slice_id_ix", "alerts", ["market_id", "slice", "id"], unique=False)
    op.create_table(
        "fit_slices",
        sa.Column("fit_id", INTEGER, nullable=False),
        sa.Column("slice", sa.Date(), nullable=False),
        sa.Column("read_changes", INTEGER, nullable=False),
        sa.Column("learned_changes", INTEGER, nullable=False),
        sa.Column("rho", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["fit_id"], ["fits.id"], name="fit_slices_fit_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("fit_id", "slice", name="fit_slices_pk"),
    )
    op.create_table(
        "fit_wordings",
        sa.Column("fit_id", INTEGER, nullable=False),
        sa.Column("slice", sa.Date(), nullable=False),
        sa.Column("position", INTEGER, nullable=False),
        sa.Column("wording", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["fit_id"], ["fits.id"], name="fit_wordings_fit_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("fit_id", "slice", "position", name="fit_wordings_pk"),
    )
    op.create_table(
        "neighbourhoods",
        sa.Column("analysis_id", INTEGER, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("nearest", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["analysis_id"], ["analyses.id"], name="neighbourhoods_analysis_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("analysis_id", "kind", "key", name="neighbourhoods_pk"),
    )
    op.create_table(
        "outcome_themes",
        sa.Column("analysis_id", INTEGER, nullable=False),
        sa.Column("place", INTEGER, nullable=False),
        sa.Column("figures", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["analysis_id"], ["analyses.id"], name="outcome_themes_analysis_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("analysis_id", "place", name="outcome_themes_pk"),
    )
    op.create_table(
        "phrase_sets",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("analysis_id", INTEGER, nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["analysis_id"], ["analyses.id"], name="phrase_sets_analysis_id_fk", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="phrase_sets_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("phrase_sets_analysis_id_ix", "phrase_sets", ["analysis_id"], unique=False)
    op.create_table(
        "reviews",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("brand_id", INTEGER, nullable=False),
        sa.Column("name_id", INTEGER, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("external_id", sa.Text(), nullable=False),
        sa.Column("posted_at", TIME, nullable=False),
        sa.Column("zoneless", sa.Boolean(), nullable=False),
        sa.Column("slice", sa.Date(), nullable=False),
        sa.Column("rating", sa.Double(), nullable=True),
        sa.Column("text_length", INTEGER, nullable=False),
        sa.Column("text_digest", sa.LargeBinary(), nullable=False),
        sa.Column("product", sa.Text(), nullable=True),
        sa.Column("category", sa.Text(), nullable=True),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("metrics", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["brand_id"], ["brands.id"], name="reviews_brand_id_fk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["market_id"], ["markets.id"], name="reviews_market_id_fk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["name_id"], ["brands.id"], name="reviews_name_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="reviews_pk"),
        sa.UniqueConstraint("name_id", "external_id", "source", name="reviews_name_id_external_id_source_uq"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "reviews_brand_id_slice_posted_at_id_ix", "reviews", ["brand_id", "slice", "posted_at", "id"], unique=False
    )
    op.create_index(
        "reviews_market_id_slice_posted_at_id_ix", "reviews", ["market_id", "slice", "posted_at", "id"], unique=False
    )
    op.create_table(
        "scores",
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("slice", sa.Date(), nullable=False),
        sa.Column("brand_id", INTEGER, nullable=False),
        sa.Column("reviews", INTEGER, nullable=False),
        sa.Column("place", INTEGER, nullable=False),
        sa.Column("mean_value", sa.Double(), nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("low", sa.Double(), nullable=True),
        sa.Column("high", sa.Double(), nullable=True),
        sa.Column("text_score", sa.Double(), nullable=True),
        sa.Column("rank", INTEGER, nullable=True),
        sa.Column("rank_low", INTEGER, nullable=True),
        sa.Column("rank_high", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(["brand_id"], ["brands.id"], name="scores_brand_id_fk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["market_id"], ["markets.id"], name="scores_market_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("market_id", "slice", "brand_id", name="scores_pk"),
    )
    op.create_index("scores_brand_id_slice_ix", "scores", ["brand_id", "slice"], unique=False)
    op.create_table(
        "tallies",
        sa.Column("market_id", INTEGER, nullable=False),
        sa.Column("slice", sa.Date(), nullable=False),
        sa.Column("brand_id", INTEGER, nullable=False),
        sa.Column("reviews", INTEGER, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("rated", INTEGER, nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("value_squares", sa.Double(), nullable=False),
        sa.Column("unrated", INTEGER, nullable=False),
        sa.Column("polarity", sa.Double(), nullable=False),
        sa.Column("polarity_squares", sa.Double(), nullable=False),
        sa.Column("pairs", INTEGER, nullable=False),
        sa.Column("pair_value", sa.Double(), nullable=False),
        sa.Column("pair_value_squares", sa.Double(), nullable=False),
        sa.Column("pair_polarity", sa.Double(), nullable=False),
        sa.Column("pair_polarity_squares", sa.Double(), nullable=False),
        sa.Column("pair_product", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["brand_id"], ["brands.id"], name="tallies_brand_id_fk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["market_id"], ["markets.id"], name="tallies_market_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("market_id", "slice", "brand_id", "source", name="tallies_pk"),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("webhook_id", INTEGER, nullable=False),
        sa.Column("alert_id", sa.Text(), nullable=True),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("next_attempt_at", TIME, nullable=True),
        sa.Column("failures", INTEGER, nullable=False),
        sa.Column("attempts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["alert_id"], ["alerts.id"], name="deliveries_alert_id_fk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["webhook_id"], ["webhooks.id"], name="deliveries_webhook_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="deliveries_pk"),
        sa.UniqueConstraint("message_id", name="deliveries_message_id_uq"),
        sqlite_autoincrement=True,
    )
    op.create_index("deliveries_alert_id_ix", "deliveries", ["alert_id"], unique=False)
    op.create_index("deliveries_next_attempt_at_ix", "deliveries", ["next_attempt_at"], unique=False)
    op.create_index("deliveries_webhook_id_ix", "deliveries", ["webhook_id"], unique=False)
    op.create_table(
        "mentions",
        sa.Column("review_id", INTEGER, nullable=False),
        sa.Column("fit_id", INTEGER, nullable=False),
        sa.Column("position", INTEGER, nullable=False),
        sa.Column("slice", sa.Date(), nullable=False),
        sa.Column("share", sa.Double(), nullable=False),
        sa.Column("sentence", INTEGER, nullable=False),
        sa.Column("aptness", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["fit_id"], ["fits.id"], name="mentions_fit_id_fk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["review_id"], ["reviews.id"], name="mentions_review_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("review_id", "fit_id", "position", name="mentions_pk"),
    )
    op.create_index(
        "mentions_position_fit_id_slice_aptness_ix",
        "mentions",
        ["position", "fit_id", "slice", "aptness"],
        unique=False,
    )
    op.create_table(
        "phrase_uses",
        sa.Column("review_id", INTEGER, nullable=False),
        sa.Column("set_id", INTEGER, nullable=False),
        sa.Column("number", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(["review_id"], ["reviews.id"], name="phrase_uses_review_id_fk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["set_id"], ["phrase_sets.id"], name="phrase_uses_set_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("review_id", "set_id", "number", name="phrase_uses_pk"),
    )
    op.create_table(
        "phrases",
        sa.Column("set_id", INTEGER, nullable=False),
        sa.Column("number", INTEGER, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("topic", INTEGER, nullable=False),
        sa.Column("reviews", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(["set_id"], ["phrase_sets.id"], name="phrases_set_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("set_id", "number", name="phrases_pk"),
    )
    op.create_table(
        "readings",
        sa.Column("review_id", INTEGER, nullable=False),
        sa.Column("fit_id", INTEGER, nullable=False),
        sa.Column("polarity", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["fit_id"], ["fits.id"], name="readings_fit_id_fk", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["review_id"], ["reviews.id"], name="readings_review_id_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("review_id", "fit_id", name="readings_pk"),
    )
