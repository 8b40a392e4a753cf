-- Indexes, sorting, window functions, JSON, text search, an R-tree and the write-ahead log.
PRAGMA journal_mode = WAL;
CREATE TABLE item(id INTEGER PRIMARY KEY, kind, name TEXT, weight REAL);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
  INSERT INTO item SELECT i, i * 7919 % 31, printf('%x item %d', i * 40503 % 65536, i % 97), i / 7.0 FROM n;
CREATE INDEX by_name ON item(name COLLATE NOCASE);
CREATE VIRTUAL TABLE words USING fts5(name);
CREATE VIRTUAL TABLE boxes USING rtree(id, low, high);
INSERT INTO words SELECT name FROM item;
INSERT INTO boxes SELECT id, weight, weight + kind FROM item WHERE id % 5 = 0;
BEGIN;
DELETE FROM item WHERE kind < 20;
ROLLBACK;
UPDATE item SET name = upper(name) WHERE name GLOB '*a*1';
SELECT json_group_object(CAST(kind AS TEXT), total) FROM (SELECT kind, round(sum(weight), 3) AS total FROM item GROUP BY kind);
SELECT sum(place * id) FROM (SELECT id, rank() OVER (PARTITION BY kind ORDER BY name) AS place FROM item);
SELECT count(*) FROM words WHERE words MATCH 'a* AND 42';
SELECT count(*) FROM boxes WHERE low < 500 AND high > 480;
VACUUM;
INSERT INTO words(words) VALUES ('integrity-check');
PRAGMA integrity_check;
