#!/bin/sh
# Times a loop of about a fifth of a second for each round that the checkout asks for.
# It adds to $SHARES the percentage of that time for which the kernel says that it ran.
start=$(date +%s%N)
ran=$(awk -v rounds="$(cat rounds)" 'BEGIN { for (i = 0; i < rounds * 5000000; i++) sum += i; getline <"/proc/self/schedstat"; print $1 }')
took=$(($(date +%s%N) - start))
echo $((100 * ran / took)) >>"$SHARES"
echo benchmark,unit,value
echo "loop,ns,$took"
