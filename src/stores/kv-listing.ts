import * as v from 'valibot';

/** Kept as an entry's KV metadata, which comes with the list of keys. */
const ListingSchema = v.object({
  id: v.string(),
  /** The entry that the writer read last, and so took into its own. */
  replaces: v.optional(v.string()),
  listUntil: v.number(),
});

export type Listing = v.InferOutput<typeof ListingSchema>;

export interface ListedKey {
  name: string;
  metadata?: unknown;
}

/**
 * The keys worth reading, so that a list costs no read for each past purchase. The latest entry
 * alone cannot decide: its writer may have missed another location's doubt.
 */
export function stillListed(keys: ListedKey[], now: number): string[] {
  const listings = keys.map(({ metadata }) => (v.is(ListingSchema, metadata) ? metadata : null));
  const replaced = new Set(listings.map((listing) => listing?.replaces));
  return keys.flatMap(({ name }, index) => {
    const listing = listings[index];
    return listing && (listing.listUntil <= now || replaced.has(listing.id)) ? [] : name;
  });
}
