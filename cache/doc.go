// Package cache stores the results of computations under the hash of their
// description. Processes on one host may share a cache. Every read is verified,
// and damage is a miss. docs/cache.md gives the format.
//
// # Invariants
//
//  1. A value is returned only if its record matches its checksum, and its blob its digest.
//  2. Records are independent of each other and of the folder's path. Any of them can be copied or dropped. A crash or
//     a truncated manifest can undo recent writes, leaving a key's earlier value.
//  3. A blob may be named by several records, or by none.
//  4. Badger's value log is unused, so a blob's space returns when its file is deleted, and a record's when the index
//     is rewritten.
//  5. Hits, and saving a value that is already there, write nothing but uses.
//
// # Write order
//
// Values are buffered and flushed two seconds after the first, when 64 MiB are waiting (counting 2 KiB more for each),
// and on closing.
//
//  1. Take blobs.lock, shared. A writer that can get it exclusively first empties tmp/.
//  2. For each blob: check free space, write it in tmp/, sync it and rename it into blobs/.
//  3. Take index.lock exclusively, check free space and verify the tables.
//  4. Open Badger, write the records, close it (which syncs them) and release both locks.
//
// # Leases
//
// Badger is open only under index.lock: exclusively for one flush, or shared for 100 ms of reads. A process holds
// queue.lock while it waits, so readers cannot starve a writer.
//
// Each flush adds a table. At 16 new tables or 16 MiB, the writer merges them with the rest; the keys a and z, set in
// every flush, make their ranges overlap so that Badger merges them all. Badger panics on some damage in goroutines of
// its own, so ccaflow checks first: the manifest, each table's footer and all new tables before every open, and every
// block before a merge. Badger's .mem, .vlog and DISCARD files are removed around each write, since a killed writer's
// hold only its unfinished batch.
//
// # Collection
//
// gc holds blobs.lock and index.lock exclusively. It deletes blobs, writes the kept records to index.new/, renames
// index/ to index.old/ and index.new/ to index/, and removes the old one. If it is killed between the renames, the next
// process to take index.lock makes the second.
package cache
