BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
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
CREATE TABLE standings (
	submission_id VARCHAR NOT NULL, 
	family VARCHAR NOT NULL, 
	metric VARCHAR NOT NULL, 
	board VARCHAR NOT NULL, 
	tier INTEGER NOT NULL, 
	cost DOUBLE NOT NULL, 
	created_s DOUBLE NOT NULL, 
	PRIMARY KEY (submission_id, family, metric), 
	FOREIGN KEY(submission_id) REFERENCES submissions (id)
);
INSERT INTO "standings" VALUES('8d5f273ce03826fe4c2883f1','all','score','bench',0,-2.5362318840579707313e+01,1.79819550294345831872e+09);
INSERT INTO "standings" VALUES('8d5f273ce03826fe4c2883f1','test','score','bench',0,-2.5362318840579707313e+01,1.79819550294345831872e+09);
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
	result JSON, 
	PRIMARY KEY (id), 
	FOREIGN KEY(owner_id) REFERENCES users (id)
);
INSERT INTO "submissions" VALUES('8d5f273ce03826fe4c2883f1',1,'bench','ad4ad046333ceffa','random guesses','scored',1,1,1.79819550294345831872e+09,1,NULL,NULL,'{"families": {"all": {"metrics": {"score": {"value": 25.362318840579707, "low": null, "high": null, "n": 25}}, "statuses": {"ok": 25}, "partial": false}, "test": {"metrics": {"score": {"value": 25.362318840579707, "low": null, "high": null, "n": 25}}, "statuses": {"ok": 25}, "partial": false}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_obj_abs_dist": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_obj_rel_dist_v1": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_obj_rel_dist_v2": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_obj_rel_dist_v3": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "obj_obj_relative_pos_lr": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "obj_obj_relative_pos_nf": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "obj_obj_relative_pos_ud": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_abs_distance": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_counting": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "object_counting_pair": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_away": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_easy": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_hard": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_direction_medium": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance_farthest": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance_v2": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "object_rel_distance_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "object_size_comparison": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "object_size_estimation": {"score": {"value": 20.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 30.0, "low": null, "high": null, "n": 1}}, "route_planning": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}}, "signs": {"score": -1}}');
CREATE TABLE users (
	id INTEGER NOT NULL, 
	github_id BIGINT, 
	name VARCHAR NOT NULL, 
	picture_url VARCHAR, 
	email VARCHAR, 
	PRIMARY KEY (id), 
	UNIQUE (github_id)
);
INSERT INTO "users" VALUES(1,NULL,'example',NULL,NULL);
CREATE INDEX ix_credentials_user_id ON credentials (user_id);
CREATE INDEX queue ON submissions (status, created_s);
CREATE INDEX by_owner ON submissions (owner_id, created_s);
CREATE INDEX ranking ON standings (board, family, metric, tier, cost, created_s);
COMMIT;
