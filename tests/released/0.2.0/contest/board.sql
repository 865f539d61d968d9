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
INSERT INTO "boards" VALUES('rooms','rooms','[]','/srv/scenegauge/corrected-bench');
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
INSERT INTO "editions" VALUES(1,'rooms','3f2981c949e6b2d3','530301e41b5822e5',0);
INSERT INTO "editions" VALUES(2,'rooms','ac0f550aebfeec37','36f73d923a7acad2',0);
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
INSERT INTO "standings" VALUES('cc19c3f4719ff2995ea80882','all','camera_movement_direction_v1:score','rooms',0,0.0,1.79878106812312531475e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('cc19c3f4719ff2995ea80882','all','camera_movement_direction_v2:score','rooms',0,0.0,1.79878106812312531475e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('cc19c3f4719ff2995ea80882','all','camera_movement_direction_v3:score','rooms',0,0.0,1.79878106812312531475e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('cc19c3f4719ff2995ea80882','all','room_size_estimation:score','rooms',0,0.0,1.79878106812312531475e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('cc19c3f4719ff2995ea80882','all','score','rooms',0,0.0,1.79878106812312531475e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('cc19c3f4719ff2995ea80882','test','camera_movement_direction_v1:score','rooms',0,0.0,1.79878106812312531475e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('cc19c3f4719ff2995ea80882','test','camera_movement_direction_v2:score','rooms',0,0.0,1.79878106812312531475e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('cc19c3f4719ff2995ea80882','test','camera_movement_direction_v3:score','rooms',0,0.0,1.79878106812312531475e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('cc19c3f4719ff2995ea80882','test','room_size_estimation:score','rooms',0,0.0,1.79878106812312531475e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('cc19c3f4719ff2995ea80882','test','score','rooms',0,0.0,1.79878106812312531475e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('de129142563f01a0567529e1','all','camera_movement_direction_v1:score','rooms',0,-100.0,1.79878107352756547924e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('de129142563f01a0567529e1','all','camera_movement_direction_v2:score','rooms',0,-100.0,1.79878107352756547924e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('de129142563f01a0567529e1','all','camera_movement_direction_v3:score','rooms',0,-100.0,1.79878107352756547924e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('de129142563f01a0567529e1','all','room_size_estimation:score','rooms',0,-100.0,1.79878107352756547924e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('de129142563f01a0567529e1','all','score','rooms',0,-100.0,1.79878107352756547924e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('de129142563f01a0567529e1','test','camera_movement_direction_v1:score','rooms',0,-100.0,1.79878107352756547924e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('de129142563f01a0567529e1','test','camera_movement_direction_v2:score','rooms',0,-100.0,1.79878107352756547924e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('de129142563f01a0567529e1','test','camera_movement_direction_v3:score','rooms',0,-100.0,1.79878107352756547924e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('de129142563f01a0567529e1','test','room_size_estimation:score','rooms',0,-100.0,1.79878107352756547924e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('de129142563f01a0567529e1','test','score','rooms',0,-100.0,1.79878107352756547924e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('d715096f967d154faa36ae8c','all','camera_movement_direction_v1:score','rooms',0,-100.0,1.79878106978074741358e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('d715096f967d154faa36ae8c','all','camera_movement_direction_v2:score','rooms',0,-100.0,1.79878106978074741358e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('d715096f967d154faa36ae8c','all','camera_movement_direction_v3:score','rooms',0,-100.0,1.79878106978074741358e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('d715096f967d154faa36ae8c','all','room_size_estimation:score','rooms',0,-100.0,1.79878106978074741358e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('d715096f967d154faa36ae8c','all','score','rooms',0,-100.0,1.79878106978074741358e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('d715096f967d154faa36ae8c','test','camera_movement_direction_v1:score','rooms',0,-100.0,1.79878106978074741358e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('d715096f967d154faa36ae8c','test','camera_movement_direction_v2:score','rooms',0,-100.0,1.79878106978074741358e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('d715096f967d154faa36ae8c','test','camera_movement_direction_v3:score','rooms',0,-100.0,1.79878106978074741358e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('d715096f967d154faa36ae8c','test','room_size_estimation:score','rooms',0,-100.0,1.79878106978074741358e+09,'8955817b85a6846b');
INSERT INTO "standings" VALUES('d715096f967d154faa36ae8c','test','score','rooms',0,-100.0,1.79878106978074741358e+09,'8955817b85a6846b');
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
INSERT INTO "submissions" VALUES('cc19c3f4719ff2995ea80882',1,'rooms','8955817b85a6846b','letters on the download','scored',1,1,1.79878106812312531475e+09,1,NULL,NULL,'{"families": {"all": {"metrics": {"score": {"value": 0.0, "low": null, "high": null, "n": 4}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}}, "statuses": {"unreadable": 2, "ok": 2}, "partial": false}, "test": {"metrics": {"score": {"value": 0.0, "low": null, "high": null, "n": 4}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}}, "statuses": {"unreadable": 2, "ok": 2}, "partial": false}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 0.0, "low": null, "high": null, "n": 1}}}, "signs": {"score": -1}, "decimals": {"score": 1}, "not_asked": 0, "surplus": 15}',1,NULL);
INSERT INTO "submissions" VALUES('d715096f967d154faa36ae8c',1,'rooms','8955817b85a6846b','before the correction','scored',1,1,1.79878106978074741358e+09,1,NULL,NULL,'{"families": {"all": {"metrics": {"score": {"value": 100.0, "low": null, "high": null, "n": 4}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}}, "statuses": {"ok": 4}, "partial": false}, "test": {"metrics": {"score": {"value": 100.0, "low": null, "high": null, "n": 4}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}}, "statuses": {"ok": 4}, "partial": false}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}}, "signs": {"score": -1}, "decimals": {"score": 1}, "not_asked": 0, "surplus": 15}',1,NULL);
INSERT INTO "submissions" VALUES('de129142563f01a0567529e1',2,'rooms','8955817b85a6846b','after the correction','scored',1,1,1.79878107352756547924e+09,1,NULL,NULL,'{"families": {"all": {"metrics": {"score": {"value": 100.0, "low": null, "high": null, "n": 4}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}}, "statuses": {"ok": 4}, "partial": false}, "test": {"metrics": {"score": {"value": 100.0, "low": null, "high": null, "n": 4}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}}, "statuses": {"ok": 4}, "partial": false}}, "groups": {"camera_movement_direction_v1": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v2": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "camera_movement_direction_v3": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}, "room_size_estimation": {"score": {"value": 100.0, "low": null, "high": null, "n": 1}}}, "signs": {"score": -1}, "decimals": {"score": 1}, "not_asked": 0, "surplus": 6}',2,NULL);
CREATE TABLE users (
	id INTEGER NOT NULL, 
	github_id BIGINT, 
	name VARCHAR NOT NULL, 
	picture_url VARCHAR, 
	email VARCHAR, blocked BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (github_id)
);
INSERT INTO "users" VALUES(1,NULL,'early',NULL,NULL,0);
INSERT INTO "users" VALUES(2,NULL,'late',NULL,NULL,0);
CREATE INDEX ix_credentials_user_id ON credentials (user_id);
CREATE INDEX queue ON submissions (status, created_s);
CREATE INDEX by_owner ON submissions (owner_id, created_s);
CREATE INDEX ranking ON standings (board, version, family, metric, tier, cost, created_s);
COMMIT;
