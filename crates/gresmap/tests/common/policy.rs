//! One accounting database, in the forms that Slurm 26.05 prints.

pub const ENFORCEMENT: (&str, &str) = (
    "DefMemPerCPU=100",
    "DefMemPerCPU=100\nAccountingStorageType=accounting_storage/slurmdbd\n\
     AccountingStorageEnforce=associations,limits,qos",
);

pub const DUMP: &str = "\
# To edit this file start with a cluster line for the new cluster
# User - 'lipari':MaxTRESPerJob=node=2:MaxJobs=3
QOS - 'normal':Description='Normal QOS default':MaxTRESPerUser=gres/gpu=3
QOS - 'brief':Flags='DenyOnLimit':MaxWallDurationPerJob=30:MaxTRESPerJob=gres/gpu:a100=1
Cluster - 'lab':Fairshare=1:QOS='normal'
Parent - 'root'
User - 'root':DefaultAccount='root':AdminLevel='Administrator':Fairshare=1
Account - 'physics':Description='a: b':GrpTRES=gres/gpu=5:QOS='+brief'
Parent - 'physics'
User - 'alice':DefaultAccount='physics':Fairshare=1
Account - 'theory':MaxJobs=1
Parent - 'theory'
User - 'bob':DefaultAccount='theory':Fairshare=1
";

pub const TABLES: &str = "\
$ sacctmgr -p show qos
Name|Priority|Flags|GrpTRES|GrpJobs|GrpSubmit|MaxTRES|MaxTRESPerNode|MaxTRESMins|MaxWall|MaxTRESPU|MaxJobsPU|MaxSubmitPU|MaxTRESPA|MaxJobsPA|MaxSubmitPA|MinTRES|
normal|0|||||||||gres/gpu=3|||||||
brief|0|DenyOnLimit||||gres/gpu:a100=1|||00:30:00||||||||
$ sacctmgr -P show assoc tree
Cluster|Account|User|Partition|Share|GrpJobs|GrpTRES|GrpSubmit|MaxJobs|MaxTRES|MaxTRESPerNode|MaxSubmit|MaxWall|MaxTRESMins|QOS|Def QOS
lab|root|||1||||||||||normal|
lab| root|root||1||||||||||normal|
lab| physics|||1||gres/gpu=5||||||||brief,normal|
lab|  physics|alice||1||||||||||brief,normal|
lab|  theory|||1||||1||||||brief,normal|
lab|   theory|bob||1||||1||||||brief,normal|
";

/// It lacks some columns, and truncates the limit of `brief`.
pub const ALIGNED: &str = "\
# sacctmgr show qos format=name,flags,maxtres,maxwall,maxtrespu
      Name                Flags       MaxTRES     MaxWall     MaxTRESPU 
---------- -------------------- ------------- ----------- ------------- 
    normal                                                   gres/gpu=3 
     brief          DenyOnLimit gres/gpu:a10+    00:30:00               
# sacctmgr show assoc format=account,user,qos,defaultqos
   Account       User                  QOS   Def QOS 
---------- ---------- -------------------- --------- 
   physics      alice         brief,normal           
    theory christoph+         brief,normal           
";

pub const ASSOC_MGR: &str = "\
Current Association Manager state

User Records

UserName=alice(2001) DefAccount=physics DefWckey=(null) AdminLevel=None

Association Records

ClusterName=lab Account=physics UserName= Partition= Priority=0 ID=5
    ParentAccount=root(1) Lineage=/physics/ DefAssoc=No
    GrpJobs=N(1) GrpJobsAccrue=N(0)
    GrpTRES=cpu=N(2),mem=N(200),license/physics=N(0),gres/gpu=5(4)
    GrpTRESMins=cpu=N(17),gres/gpu=N(9)
    MaxJobs= MaxJobsAccrue= MaxSubmitJobs= MaxWallPJ=
    Comment=ask alice MaxJobs=0
ClusterName=lab Account=physics UserName=alice(2001) Partition= Priority=0 ID=7
    ParentAccount= Lineage=/physics/0-alice/ DefAssoc=Yes
QOS Records

QOS=normal(1)
    GrpJobs=N(1) GrpJobsAccrue=N(0) GrpSubmitJobs=N(1) GrpWall=N(0.00)
    Account Limits
        No Accounts
    User Limits
      bob(2002)
        MaxJobsPU=N(0) MaxJobsAccruePU=N(0) MaxSubmitJobsPU=N(0)
        MaxTRESPU=cpu=N(0),gres/gpu=3(0)
      alice(2001)
        MaxJobsPU=N(1) MaxJobsAccruePU=N(0) MaxSubmitJobsPU=N(1)
        MaxTRESPU=cpu=N(2),gres/gpu=3(1)
";

pub const RESERVATIONS: &str = "\
ReservationName=course StartTime=2027-01-08T07:39:09 EndTime=2027-01-18T07:39:09 Duration=10-00:00:00
   Nodes=vega1 NodeCnt=1 CoreCnt=8 Features=(null) PartitionName=(null) Flags=SPEC_NODES
   TRES=cpu=16
   Users=alice Groups=(null) Accounts=(null) Licenses=(null) State=ACTIVE BurstBuffer=(null)
   MaxStartDelay=(null)

ReservationName=project StartTime=2027-01-08T07:39:09 EndTime=2027-01-18T07:39:09 Duration=10-00:00:00
   Nodes=vega2 NodeCnt=1 CoreCnt=2 Features=(null) PartitionName=main Flags=SPEC_NODES
     NodeName=vega2 CoreIDs=0-1
   TRES=cpu=4
   Users=(null) Groups=staff Accounts=(null) Licenses=(null) State=ACTIVE BurstBuffer=(null)
   MaxStartDelay=(null)

uid=2001(alice) gid=2001(alice) groups=2001(alice),3001(staff)
uid=2002(bob) gid=2002(bob) groups=2002(bob)
";
