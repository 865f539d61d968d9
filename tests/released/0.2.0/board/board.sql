BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('3');
CREATE TABLE boards (
	"key" VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	former_names JSON NOT NULL, 
	folder VARCHAR, 
	PRIMARY KEY ("key")
);
INSERT INTO "boards" VALUES('bench','bench','[]','/srv/scenegauge/bench');
CREATE TABLE credentials (
	digest VARCHAR NOT NULL, 
	user_id INTEGER NOT NULL, 
	kind VARCHAR NOT NULL, 
	label VARCHAR NOT NULL, 
	created_s DOUBLE NOT NULL, 
	expires_s DOUBLE, 
	PRIMARY KEY (digest), 
	FOREIGN KEY(user_id) REFERENCES users (id)
);
CREATE TABLE editions (
	number INTEGER NOT NULL, 
	board VARCHAR NOT NULL, 
	content VARCHAR NOT NULL, 
	copy_id VARCHAR NOT NULL, 
	retired BOOLEAN NOT NULL, 
	PRIMARY KEY (number), 
	FOREIGN KEY(board) REFERENCES boards ("key")
);
INSERT INTO "editions" VALUES(1,'bench','3f2981c949e6b2d3','530301e41b5822e5',0);
CREATE TABLE "standings" (
	submission_id VARCHAR NOT NULL, 
	family VARCHAR NOT NULL, 
	metric VARCHAR NOT NULL, 
	board VARCHAR NOT NULL, 
	tier INTEGER NOT NULL, 
	cost DOUBLE NOT NULL, 
	created_s DOUBLE NOT NULL, 
	version VARCHAR NOT NULL, 
	PRIMARY KEY (submission_id, family, metric), 
	FOREIGN KEY(submission_id) REFERENCES submissions (id)
);
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','camera_movement_direction_v1:score','bench',0,-100.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','camera_movement_direction_v2:score','bench',0,-100.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','camera_movement_direction_v3:score','bench',0,-100.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','camera_obj_abs_dist:score','bench',0,-10.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','camera_obj_rel_dist_v2:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','camera_obj_rel_dist_v3:score','bench',0,-100.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','object_abs_distance:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','object_counting:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','object_rel_direction_away:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','object_rel_direction_hard:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','object_rel_direction_medium:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','object_rel_distance:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','object_rel_distance_farthest:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','object_rel_distance_v2:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','object_rel_distance_v3:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','object_size_comparison:score','bench',0,-100.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','object_size_estimation:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','room_size_estimation:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','route_planning:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','all','score','bench',0,-28.3,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','camera_movement_direction_v1:score','bench',0,-100.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','camera_movement_direction_v2:score','bench',0,-100.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','camera_movement_direction_v3:score','bench',0,-100.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','camera_obj_abs_dist:score','bench',0,-10.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','camera_obj_rel_dist_v2:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','camera_obj_rel_dist_v3:score','bench',0,-100.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','object_abs_distance:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','object_counting:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','object_rel_direction_away:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','object_rel_direction_hard:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','object_rel_direction_medium:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','object_rel_distance:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','object_rel_distance_farthest:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','object_rel_distance_v2:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','object_rel_distance_v3:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','object_size_comparison:score','bench',0,-100.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','object_size_estimation:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','room_size_estimation:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','route_planning:score','bench',0,0.0,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
INSERT INTO "standings" VALUES('ff803f21f36b1335650b9131','test','score','bench',0,-28.3,1.7987809821191239357e+09,'f3ef6d825f37d4a3');
CREATE TABLE submissions (
	id VARCHAR NOT NULL, 
	owner_id INTEGER, 
	board VARCHAR NOT NULL, 
	version VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	public BOOLEAN NOT NULL, 
	counted BOOLEAN NOT NULL, 
	created_s DOUBLE NOT NULL, 
	attempts INTEGER NOT NULL, 
	claim VARCHAR, 
	error VARCHAR, 
	result JSON, edition INTEGER, host_error VARCHAR, 
	PRIMARY KEY (id), 
	FOREIGN KEY(owner_id) REFERENCES users (id)
);
INSERT INTO "submissions" VALUES('ff803f21f36b1335650b9131',1,'bench','f3ef6d825f37d4a3','random guesses','scored',1,1,1.7987809821191239357e+09,1,NULL,NULL,'{"families": {"all": {"metrics": {"score": {"value": 28.333333333333332, "low": null, "high": null, "n": 19}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_obj_abs_dist": {"score": {"value": 10.0, "low": null, "high": null, "n": 1}}, "camera_obj_rel_dist_v2": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_obj_rel_dist_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "object_abs_distance": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_counting": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_away": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_hard": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_medium": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance_farthest": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance_v2": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance_v3": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_size_comparison": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "object_size_estimation": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "route_planning": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}}, "statuses": {"ok": 19}, "partial": false}, "test": {"metrics": {"score": {"value": 28.333333333333332, "low": null, "high": null, "n": 19}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_obj_abs_dist": {"score": {"value": 10.0, "low": null, "high": null, "n": 1}}, "camera_obj_rel_dist_v2": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_obj_rel_dist_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "object_abs_distance": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_counting": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_away": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_hard": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_medium": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance_farthest": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance_v2": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance_v3": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_size_comparison": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "object_size_estimation": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "route_planning": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}}, "statuses": {"ok": 19}, "partial": false}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_obj_abs_dist": {"score": {"value": 10.0, "low": null, "high": null, "n": 1}}, "camera_obj_rel_dist_v2": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_obj_rel_dist_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "object_abs_distance": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_counting": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_away": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_hard": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_medium": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance_farthest": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance_v2": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance_v3": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_size_comparison": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "object_size_estimation": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "route_planning": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}}, "signs": {"score": -1}, "decimals": {"score": 1}, "not_asked": 0, "surplus": 0}',1,NULL);
CREATE TABLE users (
	id INTEGER NOT NULL, 
	github_id BIGINT, 
	name VARCHAR NOT NULL, 
	picture_url VARCHAR, 
	email VARCHAR, blocked BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (github_id)
);
INSERT INTO "users" VALUES(1,NULL,'example',NULL,NULL,0);
CREATE INDEX ix_credentials_user_id ON credentials (user_id);
CREATE INDEX queue ON submissions (status, created_s);
CREATE INDEX by_owner ON submissions (owner_id, created_s);
CREATE INDEX ranking ON standings (board, version, family, metric, tier, cost, created_s);
COMMIT;
