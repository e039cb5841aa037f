SELECT ARRAY[node_name::text], '', '', $1::text FROM pglogical.node ORDER BY 1
